use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

/// So many hosts are worked on at once, unless a stage says fewer.
pub const MOST_AT_ONCE: usize = 32;

/// For work that waits on other machines. Items are begun in order.
pub fn map<T: Sync, R: Send + Sync>(
    items: &[T],
    at_once: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let (next, results) = (
        AtomicUsize::new(0),
        Vec::from_iter(items.iter().map(|_| OnceLock::new())),
    );
    let take = || {
        let position = next.fetch_add(1, Ordering::Relaxed);
        items.get(position).zip(results.get(position))
    };
    thread::scope(|scope| {
        for _ in 0..at_once.min(items.len()) {
            scope.spawn(|| {
                while let Some((item, result)) = take() {
                    result.get_or_init(|| work(item));
                }
            });
        }
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}
