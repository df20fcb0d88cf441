//! The system calls that tell the time, or wait.

use std::time::{Duration, SystemTime};

use super::{EFAULT, Errno, Outcome, Process};

const REAL_TIME: u64 = 0;

impl Process {
    pub(super) fn clock(&mut self, clock: u64, into: u64) -> Outcome {
        match clock {
            REAL_TIME => {
                self.write_time(into, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
            }
            _ => self.write_time(into, self.started.elapsed()),
        }
    }

    /// Writes a `struct timespec`.
    pub(super) fn write_time(&mut self, into: u64, time: Duration) -> Outcome {
        let words = [time.as_secs(), time.subsec_nanos().into()];
        self.memory.write_words(into, &words).ok_or(EFAULT).map(|()| 0)
    }

    fn read_time(&self, address: u64) -> Result<Duration, Errno> {
        let seconds = Duration::from_secs(self.field(address, 0)?);
        Ok(seconds.saturating_add(Duration::from_nanos(self.field(address, 1)?)))
    }

    pub(super) fn sleep(&self, time: u64) -> Outcome {
        std::thread::sleep(self.read_time(time)?);
        Ok(0)
    }

    pub(super) fn poll(&mut self, watches: u64, count: u64, timeout: u64) -> Outcome {
        let timeout = (timeout != 0).then(|| self.read_time(timeout)).transpose()?;
        let watches = self.memory.bytes_mut(watches, count.saturating_mul(8)).ok_or(EFAULT)?;
        self.files.poll(watches.as_chunks_mut().0, timeout)
    }
}
