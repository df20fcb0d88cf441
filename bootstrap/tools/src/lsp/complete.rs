//! The questions about code that is being typed, which are answered from a mended copy of it.

use lsp_types::*;
use radc_resolver::{CURSOR, Session, Subject};
use radc_syntax::{Names, Span, Token};

use super::analysis::{Analysis, markdown};
use super::mend;
use super::workspace::{Cursor, TARGETS, Texts, Workspace};
use crate::source;

/// Checks the item at a cursor, with a word there in place of the rest of it.
fn mended(workspace: &Workspace, cursor: &Cursor, word: &str) -> Option<Analysis> {
    let text = mend::mend(&workspace.text(&cursor.path)?, cursor.offset as usize, word)?;
    let changed = Texts::from([(cursor.path.clone(), text)]);
    let check = |target| Analysis::around(&workspace.input(&cursor.path, target, &changed), cursor);
    TARGETS
        .into_iter()
        .map(check)
        .find(|it| it.covers(cursor) || !it.session.completions().is_empty())
}

pub fn completion(
    workspace: &mut Workspace,
    params: CompletionParams,
) -> Option<CompletionResponse> {
    let mut cursor = workspace.cursor(&params.text_document_position)?;
    let before = &workspace.text(&cursor.path)?[..cursor.offset as usize];
    cursor.offset = before.trim_end_matches(source::is_word).len() as u32;
    let session = mended(workspace, &cursor, CURSOR)?.session;
    let items = session.completions().into_iter().map(|(name, it)| item(&session, name, it));
    Some(items.collect::<Vec<_>>().into())
}

fn item(session: &Session, label: String, subject: Subject) -> CompletionItem {
    use CompletionItemKind as Kind;
    use radc_syntax::ast::ItemKind::*;
    let (mut detail, mut documentation) = (None, None);
    let kind = match subject {
        Subject::Item(id) => {
            detail = source::signature(session, id).lines().next().map(String::from);
            documentation =
                Some(Documentation::MarkupContent(markdown(source::comment(session, id))));
            match session.def(id).item.kind {
                Function(function) if function.receiver.is_some() => Kind::METHOD,
                Constant(..) => Kind::CONSTANT,
                Static(..) => Kind::VARIABLE,
                Record(..) => Kind::STRUCT,
                Union(..) => Kind::ENUM,
                Trait(..) => Kind::INTERFACE,
                _ => Kind::FUNCTION,
            }
        }
        Subject::Local(ty) => {
            detail = Some(session.type_name(ty));
            Kind::VARIABLE
        }
        Subject::Module => Kind::MODULE,
        Subject::Field(_) => Kind::FIELD,
        Subject::Variant => Kind::ENUM_MEMBER,
        Subject::Parameter => Kind::TYPE_PARAMETER,
    };
    CompletionItem { label, kind: Some(kind), detail, documentation, ..Default::default() }
}

/// A call whose arguments are being written.
struct Call {
    /// The last name of its callee, and the token before that.
    name: Span,
    before_name: Option<Token>,
    parenthesis: Span,
    /// The number of the argument at the cursor.
    argument: u32,
}

/// The innermost call that is open after some tokens.
fn open_call(tokens: &[(Token, Span)]) -> Option<Call> {
    let (mut depth, mut argument) = (0, 0);
    for (index, &(token, parenthesis)) in tokens.iter().enumerate().rev() {
        argument += u32::from(depth == 0 && token == Token::Comma);
        depth += token.nesting();
        if depth <= 0 {
            continue;
        }
        let head = without_type_arguments(&tokens[..index]);
        if let (Token::OpenParen, [rest @ .., (Token::Name(_), name)]) = (token, head) {
            let before_name = rest.last().map(|it| it.0);
            return Some(Call { name: *name, before_name, parenthesis, argument });
        }
        (depth, argument) = (0, 0);
    }
    None
}

fn without_type_arguments(tokens: &[(Token, Span)]) -> &[(Token, Span)] {
    let opens = |pair: &[(Token, Span)]| (pair[0].0, pair[1].0) == (Token::ColonColon, Token::Less);
    match tokens.last() {
        Some((Token::Greater, _)) => &tokens[..tokens.windows(2).rposition(opens).unwrap_or(0)],
        _ => tokens,
    }
}

pub fn signature(workspace: &mut Workspace, params: SignatureHelpParams) -> Option<SignatureHelp> {
    let Cursor { path, offset } = workspace.cursor(&params.text_document_position_params)?;
    let text = workspace.text(&path)?;
    let start = mend::item_start(&text, offset as usize)? as u32;
    // The cursor may be inside a string, so the rest of its line is scanned too.
    let end = text[offset as usize..].find('\n').map_or(text.len(), |it| offset as usize + it);
    let mut tokens = radc_syntax::tokens(&text[start as usize..end], &Names::default());
    tokens.retain(|(_, span)| start + span.end <= offset);
    let call = open_call(&tokens)?;

    let cursor = Cursor { path, offset: start + call.parenthesis.end };
    let analysis = mended(workspace, &cursor, "")?;
    let mention = analysis.mention_at(&Cursor { offset: start + call.name.start, ..cursor })?;
    if mention.at == mention.declared {
        return None;
    }
    let (label, comment) = analysis.describe(mention);
    let is_method = matches!(mention.subject, Subject::Item(id)
        if analysis.session.def(id).as_function().is_some_and(|it| it.receiver.is_some()));
    let lists = source::parenthesised_lists(&label);
    // A method's first list is its receiver, which is an argument only after a path.
    let skipped = usize::from(is_method && call.before_name == Some(Token::Dot));
    let spans = lists.iter().take(1 + usize::from(is_method)).skip(skipped).flatten();
    let units = |offset: u32| label[..offset as usize].encode_utf16().count() as u32;
    let parameters = spans.map(|span| ParameterInformation {
        label: ParameterLabel::LabelOffsets([span.start, span.end].map(units)),
        documentation: None,
    });
    let signature = SignatureInformation {
        parameters: Some(parameters.collect()),
        label,
        documentation: Some(Documentation::MarkupContent(markdown(comment))),
        active_parameter: None,
    };
    let (active_signature, active_parameter) = (Some(0), Some(call.argument));
    Some(SignatureHelp { signatures: vec![signature], active_signature, active_parameter })
}
