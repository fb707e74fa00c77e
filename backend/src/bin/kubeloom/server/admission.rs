//! Bounds the work in progress. Large descriptions have a lane of their own, so they never hold up small ones.
//! A client that sends or reads slowly holds no place in either.

use super::{
    downloads::{Download, Downloads},
    problem::Problem,
};
use shared::limits;
use std::{num::NonZero, sync::Arc, thread};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// About 250 nodes.
const SMALL_BYTES: usize = 16 << 10;
const RECEIVED_BYTES: usize = 8 * limits::DESCRIPTION_BYTES;

pub struct Admission {
    small: Arc<Lane>,
    large: Arc<Lane>,
    /// Bytes of large descriptions that may be in memory.
    memory: Arc<Semaphore>,
}

struct Lane {
    waiting: Semaphore,
    cores: Arc<Semaphore>,
    downloads: Downloads,
}

/// A request's body, as far as it has come.
#[derive(Default)]
pub struct Received {
    pub bytes: Vec<u8>,
    memory: Option<OwnedSemaphorePermit>,
}

/// The right to use a core, until it is dropped.
pub struct Turn {
    lane: Arc<Lane>,
    core: Option<OwnedSemaphorePermit>,
}

impl Admission {
    pub fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let lane = |cores: usize, waiting: usize, readers: usize| {
            Arc::new(Lane {
                waiting: Semaphore::new(waiting),
                cores: Arc::new(Semaphore::new(cores)),
                downloads: Downloads::new(cores + readers),
            })
        };
        Self {
            small: lane(2 * cores, 256, 64),
            large: lane((cores / 2).max(1), 7, 7),
            memory: Arc::new(Semaphore::new(RECEIVED_BYTES)),
        }
    }

    pub fn receive(&self, body: &mut Received, more: &[u8]) -> Result<(), Problem> {
        if body.bytes.len() + more.len() > SMALL_BYTES {
            let bytes = u32::try_from(more.len()).map_err(Problem::internal)?;
            let memory = self.memory.clone().try_acquire_many_owned(bytes);
            let memory = memory.map_err(|_| Problem::busy())?;
            match &mut body.memory {
                Some(held) => held.merge(memory),
                None => body.memory = Some(memory),
            }
        }
        body.bytes.extend(more);
        Ok(())
    }

    pub async fn wait(&self, body: &Received) -> Result<Turn, Problem> {
        let lane = if body.bytes.len() <= SMALL_BYTES {
            &self.small
        } else {
            &self.large
        };
        let _place = lane.waiting.try_acquire().map_err(|_| Problem::busy())?;
        let core = lane.cores.clone().acquire_owned().await.ok();
        Ok(Turn {
            lane: lane.clone(),
            core,
        })
    }
}

impl Turn {
    pub fn begin_download(&self) -> Result<Arc<Download>, Problem> {
        self.lane.downloads.begin()
    }

    /// Leaves the core to others until `pause` is over, and then waits for one again.
    pub async fn pause<T>(&mut self, pause: impl Future<Output = Option<T>>) -> Option<T> {
        self.core = None;
        let outcome = pause.await?;
        self.core = self.lane.cores.clone().acquire_owned().await.ok();
        Some(outcome)
    }
}
