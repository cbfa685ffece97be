//! Adds up the passes and the tries of each task.

use std::collections::HashMap;

use rowmill_runtime::Moment;

use super::{Span, State, TaskRun};

/// The most spans that a task keeps of the passes that have ended.
const MOST_SPANS: usize = 128;

#[derive(Default)]
pub struct Tasks {
    tallies: Vec<Tally>,
    positions: HashMap<Vec<String>, usize>,
    /// The passes that have not ended, the latest last.
    open: Vec<Pass>,
}

struct Tally {
    /// The passes that have ended, with the state of the last.
    ended: TaskRun,
    /// The last state that was not success, and that no retry could mend.
    trouble: Option<State>,
}

struct Pass {
    task: usize,
    strand: u64,
    /// It is in the future while a retry waits.
    from: f64,
    /// Whether a child package is running in it, which starts and ends under the same names.
    is_in_child: bool,
}

impl Tasks {
    pub fn start(&mut self, names: &[String], now: f64) {
        let task = self.position(names);
        match self.own_pass(task) {
            Some(at) => self.open[at].is_in_child = true,
            None => self.open.push(Pass { task, strand: Moment::present().strand, from: now, is_in_child: false }),
        }
    }

    /// Ends a try, and begins the next after a delay.
    pub fn retry(&mut self, names: &[String], now: f64, delay: f64) {
        let task = self.position(names);
        if let Some(at) = self.own_pass(task).filter(|&at| !self.open[at].is_in_child) {
            let from = std::mem::replace(&mut self.open[at].from, now + delay);
            self.tallies[task].add(Span { from, to: now, state: State::Failed });
        }
    }

    pub fn end(&mut self, names: &[String], now: f64, state: State, is_forgiven: bool) {
        let task = self.position(names);
        let Some(at) = self.own_pass(task) else { return };
        if std::mem::take(&mut self.open[at].is_in_child) {
            return;
        }
        let (from, tally) = (self.open.remove(at).from, &mut self.tallies[task]);
        if from <= now {
            tally.add(Span { from, to: now, state });
        }
        tally.ended.state = state;
        tally.trouble = Some(state).filter(|&state| state != State::Succeeded && !is_forgiven).or(tally.trouble);
    }

    /// Notes a task that had been done before. A pass that runs overrules that.
    pub fn skip(&mut self, names: &[String]) {
        self.position(names);
    }

    /// The names of the innermost task that this thread is in.
    pub fn current(&self) -> Option<&[String]> {
        let strand = Moment::present().strand;
        self.open.iter().rfind(|pass| pass.strand == strand).map(|pass| &*self.tallies[pass.task].ended.task)
    }

    pub fn is_running(&self, names: &[String]) -> bool {
        self.positions.get(names).is_some_and(|&task| self.open.iter().any(|pass| pass.task == task))
    }

    pub fn runs(&self, now: f64) -> Vec<TaskRun> {
        let run = |tally: &Tally| TaskRun { state: tally.trouble.unwrap_or(tally.ended.state), ..tally.ended.clone() };
        let mut runs = Vec::from_iter(self.tallies.iter().map(run));
        for &Pass { task, from, .. } in &self.open {
            runs[task].state = State::Running;
            if from <= now {
                count(&mut runs[task], Span { from, to: now, state: State::Running });
            }
        }
        runs.iter_mut().for_each(|run| run.spans.sort_by(|one, other| one.from.total_cmp(&other.from)));
        runs
    }

    fn own_pass(&self, task: usize) -> Option<usize> {
        let strand = Moment::present().strand;
        self.open.iter().rposition(|pass| (pass.task, pass.strand) == (task, strand))
    }

    fn position(&mut self, names: &[String]) -> usize {
        self.positions.get(names).copied().unwrap_or_else(|| {
            let ended = TaskRun { task: names.to_vec(), state: State::Skipped, ..TaskRun::default() };
            self.positions.insert(names.to_vec(), self.tallies.len());
            self.tallies.push(Tally { ended, trouble: None });
            self.tallies.len() - 1
        })
    }
}

fn count(run: &mut TaskRun, span: Span) {
    (run.passes, run.seconds) = (run.passes + 1, run.seconds + span.to - span.from);
    run.spans.push(span);
}

impl Tally {
    fn add(&mut self, span: Span) {
        count(&mut self.ended, span);
        if self.ended.spans.len() > MOST_SPANS {
            join_neighbours(&mut self.ended.spans);
        }
    }
}

/// Halves the spans, by joining those that start in the same part of the whole. A failure stays in sight.
fn join_neighbours(spans: &mut Vec<Span>) {
    spans.sort_by(|one, other| one.from.total_cmp(&other.from));
    let Some((first, last)) = spans.first().zip(spans.last()).map(|(first, last)| (first.from, last.from)) else {
        return;
    };
    let part = |span: &Span| ((span.from - first) / (last - first) * (MOST_SPANS / 2) as f64) as usize;
    spans.dedup_by(|next, kept| {
        let joins = part(next) == part(kept);
        if joins {
            kept.to = kept.to.max(next.to);
            kept.state = if next.state == State::Succeeded { kept.state } else { next.state };
        }
        joins
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(name: &str) -> [String; 1] {
        [name.to_owned()]
    }

    #[test]
    fn many_passes_keep_few_spans_and_their_one_failure() {
        let (mut tasks, task) = (Tasks::default(), names("a"));
        for pass in 0..20_000 {
            tasks.start(&task, pass.into());
            tasks.end(&task, f64::from(pass) + 0.5, if pass == 5000 { State::Failed } else { State::Succeeded }, false);
        }
        let [run] = &tasks.runs(20_000.0)[..] else { panic!() };
        assert_eq!((run.passes, run.seconds, run.state), (20_000, 10_000.0, State::Failed));
        assert!(run.spans.len() <= MOST_SPANS && run.spans.is_sorted_by(|one, next| one.to <= next.from));
        let failed = Vec::from_iter(run.spans.iter().filter(|span| span.state == State::Failed));
        assert!(
            matches!(failed[..], [span] if (4000.0..=5000.0).contains(&span.from) && (5000.0..6000.0).contains(&span.to))
        );
    }

    #[test]
    fn parallel_passes_end_on_their_own_threads() {
        let (mut tasks, task) = (Tasks::default(), names("a"));
        tasks.start(&task, 1.0);
        std::thread::scope(|scope| scope.spawn(|| tasks.start(&task, 2.0)).join().unwrap());
        tasks.end(&task, 4.0, State::Failed, false);
        let [run] = &tasks.runs(5.0)[..] else { panic!() };
        let spans = Vec::from_iter(run.spans.iter().map(|span| (span.from, span.to, span.state)));
        assert_eq!(spans, [(1.0, 4.0, State::Failed), (2.0, 5.0, State::Running)]);
        assert_eq!((run.state, run.passes, run.seconds), (State::Running, 2, 6.0));
    }

    #[test]
    fn the_wait_for_a_retry_is_no_pass() {
        let (mut tasks, task) = (Tasks::default(), names("a"));
        tasks.start(&task, 0.0);
        tasks.retry(&task, 1.0, 10.0);
        let figures = |runs: Vec<TaskRun>| (runs[0].state, runs[0].passes, runs[0].seconds);
        assert_eq!(figures(tasks.runs(5.0)), (State::Running, 1, 1.0));
        tasks.end(&task, 6.0, State::Cancelled, false);
        assert_eq!(figures(tasks.runs(6.0)), (State::Cancelled, 1, 1.0));
    }
}
