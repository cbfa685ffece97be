//! The diagram of a data flow.

use maud::{Markup, html};

use rowmill_diagnostic::words::plural;

use super::figure::Figure;
use super::geometry::px;
use super::layout::Direction;
use super::scene::{PAGE, Picture, Scene};
use super::status::{self, Status};
use super::wire::{self, Wire};
use super::{Tone, icon, key, path_key};
use crate::chart::{Flow, Manner, Path, Step, within};
use crate::page::format;
use crate::record::{Record, State, StepRun};

/// How far the shade of an execution tree reaches around a box.
const SHADE: f64 = 7.0;

/// The steps and paths of the data flow whose task's names are `at`.
pub fn flow(flow: &Flow, at: &[String], record: Option<&Record>) -> Markup {
    picture(flow, at, record).svg("diagram")
}

pub fn picture(flow: &Flow, at: &[String], record: Option<&Record>) -> Picture {
    let scene = scene(flow, at, record);
    scene.draw(format!("Data flow {}", format::trail(at)), trees(flow, &scene))
}

pub fn scene(flow: &Flow, at: &[String], record: Option<&Record>) -> Scene {
    let ran = record.and_then(|record| record.flows.iter().find(|own| own.task == at));
    let runs = Vec::from_iter(flow.steps.iter().map(|step| ran?.steps.iter().find(|own| own.name == step.name)));
    let figure = |(step, run): (&Step, &Option<&StepRun>)| Scene::single(figure(step, at, record, *run));
    let wires = flow.paths.iter().filter_map(|path| wire(path, flow, at, *runs.get(path.from)?));
    Scene::join(flow.steps.iter().zip(&runs).map(figure).collect(), wires.collect(), Direction::Down, PAGE)
}

fn figure(step: &Step, at: &[String], record: Option<&Record>, run: Option<&StepRun>) -> Figure {
    let names = within(at, &step.name);
    let rejects = run.iter().flat_map(|run| &run.rejects).fold(0, |sum: u64, own| sum.saturating_add(own.rows));
    let (classes, remark) = match step.manner {
        Some(Manner::Blocking) => (vec!["blocks"], Some("Blocking")),
        Some(Manner::PartlyBlocking) => (vec!["blocks", "partly"], Some("Partly blocking")),
        _ => (Vec::new(), None),
    };
    let mut figure = Figure {
        key: Some(key(&names)),
        classes,
        icon: Some(icon::of(&step.kind)),
        name: step.name.clone(),
        kind: step.kind.clone(),
        remark,
        status: record.and_then(|record| status(record, at, &names, run)),
        count: (rejects > 0).then(|| format!("{} reject{}", status::short(rejects), plural(rejects))),
        ..Figure::default()
    };
    figure.classes.extend((rejects > 0).then_some("rejects"));
    figure.idle(false, step.is_unsupported)
}

/// A step stands as its flow does, but only one with an error has failed.
fn status(record: &Record, at: &[String], names: &[String], run: Option<&StepRun>) -> Option<Status> {
    let state = record.tasks.iter().find(|own| own.task == at).map(|own| own.state);
    let mut status = match (state, run) {
        (None | Some(State::Failed), _) if status::has_error(record, names) => Status::of(State::Failed),
        (None, _) | (_, None) => return None,
        (Some(State::Failed), _) => Status::stopped(),
        (Some(state), _) => Status::of(state),
    };
    status.progress = run.and_then(|run| run.progress).filter(|_| status.tone == Tone::Busy);
    Some(status.timed(run.map(|run| run.seconds)))
}

fn wire(path: &Path, flow: &Flow, at: &[String], run: Option<&StepRun>) -> Option<Wire> {
    let (from, to, mut wire) = (flow.steps.get(path.from)?, flow.steps.get(path.to)?, Wire::new(path.from, path.to));
    wire.key = Some(path_key(at, &from.name, &path.output));
    wire.title = format!("{} [{}] → {}", from.name, path.output, to.name);
    wire.classes.extend(path.is_error.then_some("failure"));
    wire.rows = run.and_then(|run| Some(run.outputs.iter().find(|output| output.0 == path.output)?.1));
    wire.is_shaded = from.tree.is_some() && from.tree == to.tree;
    if path.is_named || path.is_error {
        wire.say(&path.output);
    }
    Some(wire)
}

/// A shade under the steps and paths of each execution tree, with its number if there are several.
fn trees(flow: &Flow, scene: &Scene) -> Markup {
    let placed = |at: usize| Some((flow.steps[at].tree?, scene.figures[at].1));
    let is_first = |&at: &usize| !scene.wires.iter().any(|(wire, _)| wire.is_shaded && wire.to == at);
    let shaded = Vec::from_iter((0..flow.steps.len()).filter_map(placed));
    let mut firsts = Vec::from_iter((0..flow.steps.len()).filter(is_first).filter_map(placed));
    if firsts.len() == 1 {
        firsts.clear();
    }
    html! {
        g.shade {
            @for (_, rect) in &shaded {
                rect x=(px(rect.at.x - SHADE)) y=(px(rect.at.y - SHADE)) rx="13"
                    width=(px(rect.size.width + 2.0 * SHADE)) height=(px(rect.size.height + 2.0 * SHADE)) {}
            }
            @for (_, rect) in &firsts {
                rect x=(px(rect.at.x - SHADE)) y=(px(rect.at.y - 17.0)) width="58" height="36" rx="8" {}
            }
            @for (_, route) in scene.wires.iter().filter(|own| own.0.is_shaded) { path d=(wire::curve(route)) {} }
        }
        @for (tree, rect) in &firsts {
            text.tree x=(px(rect.at.x + 3.0)) y=(px(rect.at.y - 5.0)) { "Tree " (tree + 1) }
        }
    }
}
