//! Shares numbered tasks among copies of this process, so that a crash costs one task and no more.
//!
//! The parent sends a worker the numbers of its tasks. The worker answers each with [`DONE`], and with the length and
//! the JSON of its receipt. If it crashes, it sends bare text instead and ends.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::ExitStatus;

use lowering::process::{self, Child};
use rustix::event::{PollFd, PollFlags, poll};

use super::task::Receipt;

const DONE: u8 = 0;
/// With a second task in hand, a worker need not sleep while its answer is read.
const TASKS_AT_A_TIME: usize = 2;

type Perform<'a> = &'a mut dyn FnMut(usize) -> Receipt;

/// What became of a task.
pub(super) enum Fate {
    Done(Receipt),
    /// Its worker crashed, and said this.
    Crashed(String),
    /// Its worker ended without a word.
    Lost(ExitStatus),
}

/// A worker ends when its channel closes, so that is dropped first.
struct Worker {
    channel: UnixStream,
    process: Child,
    /// Those that it has not answered, in order.
    tasks: Vec<usize>,
}

/// Calls `report` for each task in order.
pub(super) fn share(
    count: usize,
    jobs: usize,
    perform: Perform<'_>,
    mut report: impl FnMut(usize, Fate),
) -> io::Result<()> {
    let mut workers = Vec::new();
    let mut waiting: VecDeque<_> = (0..count).collect();
    let mut finished = BTreeMap::new();
    let mut reported = 0;
    while reported < count {
        while workers.len() < jobs
            && let Some(task) = waiting.pop_front()
        {
            let worker = start(&mut workers, task, perform)?;
            workers.push(worker);
        }
        for worker in &mut workers {
            // The last tasks go to whichever worker is free first.
            let wanted = if waiting.len() > jobs { TASKS_AT_A_TIME } else { 1 };
            while worker.tasks.len() < wanted
                && let Some(task) = waiting.pop_front()
            {
                worker.assign(task);
            }
        }
        workers.retain(|worker| !worker.tasks.is_empty());
        let mut worker = workers.remove(first_ready(&workers)?);
        let task = worker.tasks.remove(0);
        let fate = match receive(&mut worker.channel) {
            Some(done @ Fate::Done(_)) => {
                workers.push(worker);
                done
            }
            last_word => {
                worker.tasks.iter().rev().for_each(|&untried| waiting.push_front(untried));
                last_word.map_or_else(|| worker.wait().map(Fate::Lost), Ok)?
            }
        };
        finished.insert(task, fate);
        while let Some(fate) = finished.remove(&reported) {
            report(reported, fate);
            reported += 1;
        }
    }
    Ok(())
}

impl Worker {
    fn assign(&mut self, task: usize) {
        self.tasks.push(task);
        // A worker that has gone shows when its answer is read.
        let _ = self.channel.write_all(&task.to_ne_bytes());
    }

    fn wait(self) -> io::Result<ExitStatus> {
        drop(self.channel);
        self.process.wait()
    }
}

fn start(others: &mut Vec<Worker>, task: usize, perform: Perform<'_>) -> io::Result<Worker> {
    let (ours, theirs) = UnixStream::pair()?;
    let Some(process) = process::fork()? else {
        // The copies of the parent's channels would keep the other workers from seeing them close.
        others.clear();
        drop(ours);
        process::log_crashes(theirs.as_fd());
        let _ = serve(&theirs, task, perform);
        std::process::exit(0);
    };
    Ok(Worker { channel: ours, process, tasks: vec![task] })
}

fn serve(mut channel: &UnixStream, mut task: usize, perform: Perform<'_>) -> io::Result<()> {
    loop {
        let receipt = serde_json::to_vec(&perform(task))?;
        channel.write_all(&[&[DONE][..], &receipt.len().to_ne_bytes(), &receipt].concat())?;
        task = read_number(&mut channel)?;
    }
}

/// `None` if the worker has ended without a whole answer.
fn receive(channel: &mut UnixStream) -> Option<Fate> {
    let mut text = vec![0];
    channel.read_exact(&mut text).ok()?;
    if text[0] != DONE {
        // A worker that ends with a task unread resets the channel, but what it said has arrived.
        let _ = channel.read_to_end(&mut text);
        return Some(Fate::Crashed(String::from_utf8_lossy(text.trim_ascii_end()).into()));
    }
    text.resize(read_number(channel).ok()?, 0);
    channel.read_exact(&mut text).ok()?;
    serde_json::from_slice(&text).ok().map(Fate::Done)
}

fn read_number(channel: &mut impl Read) -> io::Result<usize> {
    let mut number = [0; size_of::<usize>()];
    channel.read_exact(&mut number)?;
    Ok(usize::from_ne_bytes(number))
}

fn first_ready(workers: &[Worker]) -> io::Result<usize> {
    let mut channels: Vec<_> =
        workers.iter().map(|worker| PollFd::new(&worker.channel, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut channels, None))?;
    Ok(channels.iter().position(|channel| !channel.revents().is_empty()).unwrap_or(0))
}
