//! The table of rows and time per path that ends a run.

use std::time::Duration;

use indicatif::HumanCount;
use rowmill::{FlowSummary, Outcome, Summary};
use rowmill_flow::{ComponentReport, Role};

use super::printable;

/// The word for how something ended.
pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Success | Outcome::Completion => "succeeded",
        Outcome::Failure => "failed",
        Outcome::Cancelled => "cancelled",
    }
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..0.01 => format!("{:.1} ms", seconds * 1e3),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}

pub fn render(summary: &Summary) -> String {
    let mut lines = Vec::new();
    for flow in &summary.flows {
        lines.extend(table(flow));
        lines.push(String::new());
    }
    if !summary.departures.is_empty() {
        let counts = summary
            .departures
            .iter()
            .map(|(departure, times)| format!("{} ({})", departure.name(), HumanCount(*times)));
        lines.push(format!("Done otherwise than SSIS would: {}", counts.collect::<Vec<_>>().join(", ")));
    }
    let ended = if summary.outcome == Outcome::Cancelled { "was cancelled" } else { outcome(summary.outcome) };
    lines.push(format!("{} {ended} in {}", summary.package, duration(summary.elapsed)));
    lines.iter().map(|line| printable(line.trim_end())).collect::<Vec<_>>().join("\n")
}

fn table(flow: &FlowSummary) -> Vec<String> {
    let (name, time, read) = (flow.task.join(" › "), duration(flow.elapsed), HumanCount(flow.rows_read()));
    let mut lines = vec![match flow.outcome {
        Outcome::Success => {
            format!("{name}: {read} rows read and {} written in {time}", HumanCount(flow.rows_written()))
        }
        other => format!("{name}: {} after {time} and {read} rows read", outcome(other)),
    }];
    let mut rows = vec![["Path".to_owned(), "Rows".to_owned(), "Time".to_owned()]];
    rows.extend(flow.components.iter().flat_map(paths));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [first, second, third] = [0, 1, 2].map(width);
    lines.extend(rows.iter().map(|[path, rows, time]| format!("  {path:first$}  {rows:>second$}  {time:>third$}")));
    for component in &flow.components {
        lines.extend(component.rejects.iter().map(|reject| {
            let fate = if reject.redirected { "redirected" } else { "ignored" };
            format!(
                "  {}: {} {fate} for {} in {}",
                component.name,
                HumanCount(reject.rows),
                reject.reason,
                reject.subject
            )
        }));
    }
    lines
}

/// A line for each path that leaves a component. The first has the time that workers spent in the component.
fn paths(component: &ComponentReport) -> Vec<[String; 3]> {
    let last = component.outputs.len().saturating_sub(1);
    let mut lines = Vec::new();
    if component.role == Role::Destination {
        lines.push([component.name.clone(), HumanCount(component.rows_in).to_string(), String::new()]);
    }
    for (at, output) in component.outputs.iter().enumerate() {
        if !output.readers.is_empty() || (output.rows > 0 && component.role != Role::Destination) {
            let label = if at == 0 && last <= 1 || output.name.is_empty() {
                String::new()
            } else {
                format!(" [{}]", output.name)
            };
            let readers = if output.readers.is_empty() { "(nowhere)".to_owned() } else { output.readers.join(", ") };
            lines.push([
                format!("{}{label} → {readers}", component.name),
                HumanCount(output.rows).to_string(),
                String::new(),
            ]);
        }
    }
    lines.first_mut().into_iter().for_each(|first| first[2] = duration(component.busy));
    lines
}
