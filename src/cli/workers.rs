//! Shares numbered tasks among copies of this process, so that a crash costs one task and no more.
//!
//! The parent sends a worker one number at a time. The worker answers with a byte that says whether
//! the output was written, and with the length and the text of its messages.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use lowering::process::{self, Child};
use rustix::event::{PollFd, PollFlags, poll};

use super::rewrite::Verdict;
use crate::message::Message;

type Perform<'a> = &'a dyn Fn(usize) -> Verdict;

/// A worker ends when its channel closes, so that is dropped first.
struct Worker {
    channel: UnixStream,
    _process: Child,
    task: usize,
}

/// Calls `report` for each task in order, with `None` for one that crashed its worker.
pub(super) fn share(
    count: usize,
    jobs: usize,
    perform: Perform<'_>,
    mut report: impl FnMut(usize, Option<Verdict>),
) -> io::Result<()> {
    let (mut workers, mut waiting) = (Vec::<Worker>::new(), 0..count);
    let (mut finished, mut reported) = (BTreeMap::new(), 0);
    while reported < count {
        while let Some(task) = (workers.len() < jobs).then(|| waiting.next()).flatten() {
            let worker = start(&mut workers, task, perform)?;
            workers.push(worker);
        }
        let ready = first_ready(&workers)?;
        let worker = &mut workers[ready];
        let verdict = receive(&mut worker.channel).ok();
        let next = verdict.as_ref().and_then(|_| waiting.next());
        finished.insert(worker.task, verdict);
        match next {
            Some(task) => {
                worker.task = task;
                // A worker that has gone shows when its answer is read.
                let _ = worker.channel.write_all(&task.to_ne_bytes());
            }
            None => drop(workers.swap_remove(ready)),
        }
        while let Some(verdict) = finished.remove(&reported) {
            report(reported, verdict);
            reported += 1;
        }
    }
    Ok(())
}

fn start(others: &mut Vec<Worker>, task: usize, perform: Perform<'_>) -> io::Result<Worker> {
    let (ours, theirs) = UnixStream::pair()?;
    let Some(child) = process::fork()? else {
        // The copies of the parent's channels would keep the other workers from seeing them close.
        others.clear();
        drop(ours);
        let _ = serve(theirs, task, perform);
        std::process::exit(0);
    };
    Ok(Worker { channel: ours, _process: child, task })
}

fn serve(mut channel: UnixStream, mut task: usize, perform: Perform<'_>) -> io::Result<()> {
    loop {
        let Verdict { is_written, messages } = perform(task);
        let text = messages.into_iter().map(|message| message.0).collect::<Vec<_>>().join("\n\n");
        channel
            .write_all(&[&[u8::from(is_written)][..], &text.len().to_ne_bytes(), text.as_bytes()].concat())?;
        let mut number = [0; size_of::<usize>()];
        channel.read_exact(&mut number)?;
        task = usize::from_ne_bytes(number);
    }
}

fn receive(channel: &mut UnixStream) -> io::Result<Verdict> {
    let mut header = [0; 1 + size_of::<usize>()];
    channel.read_exact(&mut header)?;
    let [is_written, length @ ..] = header;
    let text = io::read_to_string(channel.take(usize::from_ne_bytes(length) as u64))?;
    Ok(Verdict {
        is_written: is_written == 1,
        messages: Vec::from_iter((!text.is_empty()).then_some(Message(text))),
    })
}

fn first_ready(workers: &[Worker]) -> io::Result<usize> {
    let mut channels: Vec<_> =
        workers.iter().map(|worker| PollFd::new(&worker.channel, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut channels, None))?;
    Ok(channels.iter().position(|channel| !channel.revents().is_empty()).unwrap_or(0))
}
