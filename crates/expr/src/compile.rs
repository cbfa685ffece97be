//! Turns parsed nodes into a program: looks up their names, and hands each operator its operands.

use std::ops::Range;

use rowmill_diagnostic::Diagnostic;
use rowmill_types::{ColumnId, DataType, Field};

use crate::call::{Call, Operand};
use crate::operators::cast;
use crate::parse::{Node, Syntax};
use crate::program::{Program, Source, Step};
use crate::{Expression, Mistake, Scope};

pub fn compile(nodes: Vec<Node>, scope: &Scope) -> Result<Expression, Mistake> {
    let mut compiler = Compiler { scope, columns: Vec::new(), steps: Vec::new(), operands: Vec::new() };
    let names_type = matches!(nodes.last(), Some(Node { syntax: Syntax::Cast(..) | Syntax::Null(..), .. }));
    let mut nodes = nodes.into_iter().peekable();
    while let Some(node) = nodes.next() {
        let operand = compiler.node(node, nodes.peek().map(|next| &next.syntax))?;
        compiler.operands.push(operand);
    }
    let part = compiler.operands[0].part.clone();
    let mut root = compiler.call("", 1, &part);
    if !names_type {
        // Only a cast or a NULL at the root gives DT_STR, so a bare column of that type does not.
        root.convert(0, cast::unicode(root.data_type(0)))?;
    }
    let root = root.unchanged();
    if let Some(doom) = root.doom {
        return Err(doom);
    }
    let program = Program { steps: compiler.steps, result: root.source };
    Ok(Expression { data_type: root.data_type, columns: compiler.columns, program })
}

struct Compiler<'a> {
    scope: &'a Scope<'a>,
    columns: Vec<ColumnId>,
    steps: Vec<Step>,
    /// Those that no operator has taken yet.
    operands: Vec<Operand>,
}

impl Compiler<'_> {
    fn node(&mut self, Node { syntax, part }: Node, next: Option<&Syntax>) -> Result<Operand, Mistake> {
        let scope = self.scope;
        let here = |problem: Diagnostic| Mistake { problem, part: part.clone() };
        Ok(match syntax {
            Syntax::Literal(value) => Operand::constant(value, true, &part),
            Syntax::Variable(namespace, name) => {
                Operand::constant(scope.variables.read(namespace, name).map_err(here)?, false, &part)
            }
            Syntax::Column(component, name) => self.input(scope.columns.by_name(component, name).map_err(here)?, &part),
            Syntax::Lineage(id) => self.input(scope.columns.by_id(id).map_err(here)?, &part),
            Syntax::Null(DataType::Str { .. }, _) if !matches!(next, None | Some(Syntax::Cast(..))) => {
                return Err(Mistake::new("type", "NULL(DT_STR, …) must be the whole expression, or be cast", &part)
                    .help("use NULL(DT_WSTR, length) here"));
            }
            Syntax::Null(kind, sizes) => cast::null(self.call(kind.name(), sizes, &part), kind)?,
            Syntax::Cast(kind, sizes) => cast::cast(self.call(kind.name(), sizes + 1, &part), kind, next.is_none())?,
            Syntax::Apply(name, bind, count) => bind(self.call(name, count, &part))?,
        })
    }

    fn input(&mut self, field: &Field, part: &Range<usize>) -> Operand {
        let index = self.columns.iter().position(|&id| id == field.id).unwrap_or_else(|| {
            self.columns.push(field.id);
            self.columns.len() - 1
        });
        Operand::new(field.data_type, Source::Input(index), part)
    }

    fn call(&mut self, name: &'static str, count: usize, part: &Range<usize>) -> Call<'_> {
        let operands = self.operands.split_off(self.operands.len() - count);
        Call::new(name, operands, part, self.scope.conventions, &mut self.steps)
    }
}
