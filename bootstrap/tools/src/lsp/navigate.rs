//! What a name is, and where it is declared.

use lsp_types::{GotoDefinitionParams, GotoDefinitionResponse, Hover, HoverContents, HoverParams};

use super::analysis::markdown;
use super::workspace::Workspace;

pub fn hover(workspace: &mut Workspace, params: HoverParams) -> Option<Hover> {
    let cursor = workspace.cursor(&params.text_document_position_params)?;
    let analysis = workspace.first_analysis(&cursor.path, |it| it.covers(&cursor))?;
    let mention = analysis.mention_at(&cursor)?;
    let (code, comment) = analysis.describe(mention);
    let contents = HoverContents::Markup(markdown(format!("```rad\n{code}\n```\n{comment}")));
    Some(Hover { contents, range: analysis.location(mention.at).map(|it| it.range) })
}

/// A name has several where it stands for several things, as in the instances of a generic.
pub fn definition(
    workspace: &mut Workspace,
    params: GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let cursor = workspace.cursor(&params.text_document_position_params)?;
    let analysis = workspace.first_analysis(&cursor.path, |it| it.covers(&cursor))?;
    let mentions = analysis.mentions_under(&cursor);
    let elsewhere = mentions.iter().filter(|it| it.at != it.declared || mentions.len() == 1);
    Some(elsewhere.filter_map(|it| analysis.location(it.declared)).collect::<Vec<_>>().into())
}
