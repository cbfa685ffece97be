//! Plans as text for people.

use indicatif::HumanCount;
use rowmill::{Diagnostic, FlowPlan, PackagePlan};
use rowmill_flow::{Edge, Kind};
use rowmill_plan::{BufferSettings, ComponentPlan, Copies, Explanation, TreePlan};

use super::drawing;
use crate::cli::{counted, printable, size};

/// The width of the page. Only a long name makes a line wider.
const WIDTH: usize = 100;
/// The furthest that a table's second column is pushed by the longest entry of its first.
const MAX_LEAD: usize = 58;

pub fn render(plan: &PackagePlan) -> String {
    let mut page = Page::default();
    page.line(format!("{}: {}", plan.package, counted(plan.flows.len() as u64, "data flow")));
    plan.flows.iter().for_each(|flow| page.flow(flow));
    if !plan.disabled.is_empty() {
        page.title("Disabled, and not explained");
        plan.disabled.iter().for_each(|task| {
            page.line(format!("  {}", task.last().map_or(plan.package.clone(), |_| task.join(" › "))))
        });
    }
    if !plan.problems.is_empty() {
        page.title("Before it can run");
        plan.problems.iter().for_each(|problem| page.problem(problem, 0));
    }
    page.lines.join("\n")
}

#[derive(Default)]
struct Page {
    lines: Vec<String>,
}

impl Page {
    fn flow(&mut self, flow: &FlowPlan) {
        self.title(&flow.task.join(" › "));
        let plan = match &flow.explanation {
            Ok(plan) => plan,
            Err(obstacles) => {
                self.line("  This flow cannot be explained:");
                return obstacles.iter().for_each(|problem| self.problem(problem, flow.task.len()));
            }
        };
        self.table(2, settings(plan, &flow.computed));
        for (at, tree) in plan.trees.iter().enumerate() {
            let after: Vec<String> = tree.after.iter().map(|other| (other + 1).to_string()).collect();
            let wait = if after.is_empty() { String::new() } else { format!(", after tree {}", after.join(" and ")) };
            self.section(&format!("Tree {}{wait}", at + 1), drawing::draw(plan, at));
            if !tree.ssis.is_empty() {
                self.line("");
                self.table(4, buffers(plan, tree));
            }
        }
        let method = |component: &ComponentPlan| Some((component.name.clone(), component.method.clone()?));
        let methods: Vec<_> = plan.components.iter().filter_map(method).collect();
        if !methods.is_empty() {
            self.section("Methods", methods);
        }
        let (copied, dropped) = (plan.components.iter().filter_map(copies).collect::<Vec<_>>(), drops(plan));
        self.section(if copied.is_empty() { "No rows are copied between components." } else { "Copies" }, copied);
        let heading =
            if dropped.is_empty() { "No columns are dropped." } else { "Unread columns, and where they are dropped" };
        self.section(heading, dropped);
        self.line("");
        match &plan.slicing {
            Ok(ways) => self.wrap("  ", &format!("On a cluster it can be sliced: {}.", ways.join("; "))),
            Err(why) => self.wrap("  ", &format!("On a cluster it cannot be sliced: {why}.")),
        }
    }

    /// A problem, without the first `known` names of where it is.
    fn problem(&mut self, problem: &Diagnostic, known: usize) {
        let within = problem.within.get(known..).filter(|names| !names.is_empty());
        let within = within.map_or_else(String::new, |names| names.join(" › ") + ": ");
        self.wrap("  • ", &format!("{within}{}", problem.message));
        problem.help.iter().for_each(|help| self.wrap("    help: ", help));
    }

    fn title(&mut self, title: &str) {
        self.line("");
        self.line(format!("── {title} {}", "─".repeat(WIDTH.saturating_sub(title.chars().count() + 4))));
        self.line("");
    }

    fn section(&mut self, heading: &str, rows: Vec<(String, String)>) {
        self.line("");
        self.line(format!("  {heading}"));
        self.table(4, rows);
    }

    fn table(&mut self, indent: usize, rows: Vec<(String, String)>) {
        let width = rows.iter().map(|(lead, _)| lead.chars().count()).max().unwrap_or(0).min(MAX_LEAD);
        rows.iter().for_each(|(lead, text)| self.wrap(&format!("{:indent$}{lead:width$}   ", ""), text));
    }

    /// Fills lines with `text`, the first after `lead` and the others below its start.
    fn wrap(&mut self, lead: &str, text: &str) {
        let (mut line, margin) = (lead.to_owned(), lead.chars().count());
        for word in text.split_inclusive(' ') {
            let taken = line.chars().count();
            if taken > margin && taken + word.trim_end().chars().count() > WIDTH {
                self.line(std::mem::replace(&mut line, " ".repeat(margin.min(WIDTH))));
            }
            line.push_str(word);
        }
        self.line(line);
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.lines.push(printable(line.as_ref().trim_end()));
    }
}

/// Each setting that the package gives, and what it means here.
fn settings(plan: &Explanation, computed: &[String]) -> Vec<(String, String)> {
    let BufferSettings { max_rows, size: bytes, auto_adjust, engine_threads } = plan.settings;
    let (count, sized) = (|n: u32| HumanCount(n.into()).to_string(), |n: u32| size(n.into()));
    let unset = |default: String| format!("not set (SSIS takes {default})");
    let on_bytes = if auto_adjust { "lifted by AutoAdjustBufferSize" } else { "a ceiling on a buffer's real bytes" };
    let rows = [
        (
            "DefaultBufferMaxRows",
            match max_rows {
                Some(rows) => format!("{}, a ceiling on a buffer's rows", count(rows)),
                None => unset(count(BufferSettings::SSIS_MAX_ROWS)),
            },
        ),
        (
            "DefaultBufferSize",
            match bytes {
                Some(bytes) => format!("{}, {on_bytes}", sized(bytes)),
                None => unset(sized(BufferSettings::SSIS_SIZE)),
            },
        ),
        ("AutoAdjustBufferSize", if auto_adjust { "on" } else { "off" }.to_owned()),
        ("EngineThreads", {
            let set = engine_threads.map_or_else(|| unset(count(BufferSettings::SSIS_ENGINE_THREADS)), count);
            format!("{set}; every tree gets every core, {} here", plan.tuning.threads)
        }),
    ];
    let row = |(name, text): (&str, String)| match computed.iter().any(|other| other.eq_ignore_ascii_case(name)) {
        true => (name.to_owned(), format!("decided at run time; at first {text}")),
        false => (name.to_owned(), text),
    };
    rows.map(row).into()
}

/// Our buffers, and then SSIS's.
fn buffers(plan: &Explanation, tree: &TreePlan) -> Vec<(String, String)> {
    let rows = plan.tuning.max_rows.map(|rows| counted(rows as u64, "row"));
    let ceilings: Vec<String> = rows.into_iter().chain(plan.tuning.max_bytes.map(|bytes| size(bytes as u64))).collect();
    let most = if ceilings.is_empty() {
        "rows per buffer are decided at run time".to_owned()
    } else {
        format!("at most {} a buffer", ceilings.join(" and "))
    };
    let (width, text) = (counted(tree.row_bytes as u64, "byte"), if tree.has_text { " and its text" } else { "" });
    let ours = format!("a row takes {width}{text}; {most}");
    let ssis = tree.ssis.iter().enumerate().map(|(at, buffer)| {
        let from = if tree.ssis.len() > 1 { format!(", from {}", output(plan, buffer.from)) } else { String::new() };
        let (width, rows) = (counted(buffer.row_bytes, "byte"), counted(buffer.rows, "row"));
        (if at == 0 { "SSIS" } else { "" }.to_owned(), format!("a row takes {width}; {rows} a buffer{from}"))
    });
    [("Rowmill".to_owned(), ours)].into_iter().chain(ssis).collect()
}

fn copies(component: &ComponentPlan) -> Option<(String, String)> {
    let what = match component.copies {
        Copies::Nothing => return None,
        Copies::DifferingColumns => "only the columns that differ between its inputs",
        Copies::WaitingRows => "decided at run time: only rows that pile up in its queue",
        Copies::RowsIfSpooled => "decided at run time: its rows, in a new tree, only if its table outgrows the memory",
        Copies::Rows if component.kind == Kind::Blocking => "all that it keeps, to disk once the memory is spent",
        Copies::Rows => "every row that it passes on",
    };
    Some((component.name.clone(), what.to_owned()))
}

/// The columns dropped at each output.
fn drops(plan: &Explanation) -> Vec<(String, String)> {
    let outputs = plan.paths.chunk_by(|one, other| one.from == other.from).filter_map(<[_]>::first);
    let rows = outputs.filter(|path| !path.dropped.is_empty()).map(|path| {
        let names: Vec<&str> = path.dropped.iter().map(|field| &*field.name).collect();
        (output(plan, path.from), names.join(", "))
    });
    rows.collect()
}

fn output(plan: &Explanation, edge: Edge) -> String {
    let name = &plan.components[edge.node].name;
    drawing::label(plan, edge).map_or_else(|| name.clone(), |label| format!("{name} {label}"))
}
