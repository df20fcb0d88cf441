//! Remembers which pass each thread is running on which function, for an internal error to name.

use std::cell::{Cell, RefCell};

thread_local! {
    static PASS: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// A copy, since the pass may be changing the function. Its buffer is reused.
    static FUNCTION: RefCell<String> = const { RefCell::new(String::new()) };
}

/// This thread's work on one function, which lasts until it is dropped.
#[must_use]
pub struct Activity(());

impl Activity {
    /// Notes the first pass on a function.
    pub fn start(pass: &'static str, function: &str) -> Activity {
        PASS.set(Some(pass));
        FUNCTION.with_borrow_mut(|name| function.clone_into(name));
        Activity(())
    }

    /// Notes a later pass on the same function.
    #[inline]
    pub fn enter(&self, pass: &'static str) {
        PASS.set(Some(pass));
    }

    /// The pass that this thread is running, and its function.
    pub fn current() -> Option<(&'static str, String)> {
        Some((PASS.get()?, FUNCTION.with_borrow(String::clone)))
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        PASS.set(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_pass_is_current_until_the_work_ends() {
        let activity = Activity::start("select", "main");
        activity.enter("allocate");
        assert_eq!(Activity::current(), Some(("allocate", "main".to_owned())));
        drop(activity);
        assert_eq!(Activity::current(), None);
    }
}
