//! Bounds the answers that wait for their readers. They hold a thread and memory, but no core.

use super::problem::Problem;
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::{Duration, Instant},
};
use tokio::sync::Notify;

/// A reader that has taken nothing for so long gives up its place to a new one.
const STALLED: Duration = Duration::from_secs(1);

pub struct Downloads {
    most: usize,
    under_way: Mutex<Vec<Weak<Download>>>,
}

#[derive(Default)]
pub struct Download {
    waiting_since: Mutex<Option<Instant>>,
    dismissed: Notify,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Downloads {
    pub fn new(most: usize) -> Self {
        let under_way = Mutex::default();
        Self { most, under_way }
    }

    pub fn begin(&self) -> Result<Arc<Download>, Problem> {
        let mut all = locked(&self.under_way);
        all.retain(|download| download.strong_count() > 0);
        if all.len() >= self.most {
            let waiting = all.iter().enumerate().filter_map(|(index, download)| {
                let download = download.upgrade()?;
                let since = (*locked(&download.waiting_since))?;
                Some((since, index, download))
            });
            let (_, index, slowest) = waiting
                .min_by_key(|(since, ..)| *since)
                .filter(|(since, ..)| since.elapsed() >= STALLED)
                .ok_or_else(Problem::busy)?;
            slowest.dismissed.notify_one();
            all.remove(index);
        }
        let download = Arc::default();
        all.push(Arc::downgrade(&download));
        Ok(download)
    }
}

impl Download {
    /// None if another has taken its place before `reader` is done.
    pub async fn wait_for<T>(&self, reader: impl Future<Output = T>) -> Option<T> {
        *locked(&self.waiting_since) = Some(Instant::now());
        let outcome = tokio::select! {
            outcome = reader => Some(outcome),
            () = self.dismissed.notified() => None,
        };
        *locked(&self.waiting_since) = None;
        outcome
    }
}
