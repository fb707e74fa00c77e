//! A response body that a blocking thread writes, at the pace at which the client reads.

use super::{admission::Turn, downloads::Download, problem::Problem};
use axum::body::{Body, Bytes};
use operations::failure::Outcome;
use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{runtime::Handle, sync::mpsc, task};
use tokio_stream::wrappers::ReceiverStream;

pub const CHUNK_BYTES: usize = 64 << 10;
/// A small bundle fits whole, so its thread is free at once however slow the client is.
const CHUNKS_AHEAD: usize = 16;
/// A client that reads just fast enough to stay connected still cannot keep its thread for ever.
const LONGEST: Duration = Duration::from_secs(300);

type Sender = mpsc::Sender<io::Result<Bytes>>;

pub struct Writer {
    chunks: Sender,
    deadline: Instant,
    turn: Turn,
    download: Arc<Download>,
}

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            return Err(io::Error::other("the client reads too slowly"));
        }
        let room = self.chunks.try_reserve().ok().or_else(|| {
            let reader = async { self.download.wait_for(self.chunks.reserve()).await?.ok() };
            Handle::current().block_on(self.turn.pause(reader))
        });
        let room = room.ok_or_else(|| io::Error::other("the client has gone, or has stalled"))?;
        room.send(Ok(Bytes::copy_from_slice(bytes)));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// If `write` does not finish well, the connection is cut: the download cannot look complete.
pub fn body(
    turn: Turn,
    write: impl FnOnce(Writer) -> Outcome + Send + 'static,
) -> Result<Body, Problem> {
    let (chunks, receiver) = mpsc::channel(CHUNKS_AHEAD);
    let writer = Writer {
        chunks: chunks.clone(),
        deadline: Instant::now() + LONGEST,
        download: turn.begin_download()?,
        turn,
    };
    tokio::spawn(async move {
        match task::spawn_blocking(move || write(writer)).await {
            Ok(Ok(())) => {}
            failure => {
                tracing::warn!(?failure, "a download was abandoned");
                let _ = chunks.send(Err(io::Error::other("abandoned"))).await;
            }
        }
    });
    Ok(Body::from_stream(ReceiverStream::new(receiver)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::admission::{Admission, Received};
    use operations::failure::Failure;
    use std::io::Write;

    async fn turn(admission: &Admission, bytes: usize) -> Turn {
        let mut received = Received::default();
        assert!(admission.receive(&mut received, &vec![0; bytes]).is_ok());
        admission.wait(&received).await.ok().unwrap()
    }

    fn endless(mut writer: Writer) -> Outcome {
        loop {
            writer.write_all(b"more")?;
        }
    }

    #[tokio::test]
    async fn readers_that_stall_hold_no_core_and_lose_their_places_to_new_ones() {
        for bytes in [100, 60_000] {
            let admission = Admission::new();
            let (mut stalled, (ended, mut endings)) = (Vec::new(), mpsc::unbounded_channel());
            let numbered = |number: usize| {
                let ended = ended.clone();
                move |writer| {
                    let outcome = endless(writer);
                    let _ = ended.send(number);
                    outcome
                }
            };
            // Each turn would wait for ever if the readers before it kept theirs.
            while let Ok(body) = body(turn(&admission, bytes).await, numbered(stalled.len())) {
                stalled.push(body);
                if stalled.len() == 300 {
                    break;
                }
            }
            let newcomer = loop {
                match body(turn(&admission, bytes).await, endless) {
                    Ok(body) => break body,
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            };
            // Which thread stalled first is chance.
            let dismissed = stalled.remove(endings.recv().await.unwrap());
            assert!(axum::body::to_bytes(dismissed, usize::MAX).await.is_err());
            drop(newcomer);
        }
    }

    #[tokio::test]
    async fn a_failure_midway_is_an_error_and_not_an_end() {
        let failing = body(turn(&Admission::new(), 1).await, |mut writer| {
            writer.write_all(b"half")?;
            Err(Failure::Reported)
        });
        assert!(
            axum::body::to_bytes(failing.ok().unwrap(), usize::MAX)
                .await
                .is_err()
        );
    }

    #[tokio::test]
    async fn the_work_stops_when_the_client_goes() {
        let (stopped, has_stopped) = tokio::sync::oneshot::channel();
        drop(body(turn(&Admission::new(), 1).await, |mut writer| {
            while writer.write_all(b"more").is_ok() {}
            stopped.send(()).unwrap();
            Ok(())
        }));
        has_stopped.await.unwrap();
    }
}
