//! One use of an operator or a function: it checks and converts its operands, and then becomes a step or a constant.

use std::ops::Range;

use rowmill_types::{Cast, Column, Computed, Conventions, DataType, Failure, with_loaded};

use crate::Mistake;
use crate::program::{Guard, Operation, Program, Source, Step};

/// Checks the operands of an operator or a function, and chooses its result type and its kernel.
pub type Bind = fn(Call) -> Bound;

pub type Bound = Result<Operand, Mistake>;

/// A compiled part of an expression.
pub struct Operand {
    pub data_type: DataType,
    pub source: Source,
    pub part: Range<usize>,
    /// Whether it is made of literals alone.
    pub literal: bool,
    /// A failure of literals that evaluating it is sure to meet.
    pub doom: Option<Mistake>,
}

impl Operand {
    pub fn new(data_type: DataType, source: Source, part: &Range<usize>) -> Self {
        Self { data_type, source, part: part.clone(), literal: false, doom: None }
    }

    pub fn constant(value: Column, literal: bool, part: &Range<usize>) -> Self {
        Self { literal, ..Self::new(value.data_type(), Source::Constant(value.into()), part) }
    }

    fn value(&self) -> Option<&Computed> {
        if let Source::Constant(value) = &self.source { Some(value) } else { None }
    }

    /// The error that a constant ends in.
    fn error(&self) -> Option<Mistake> {
        const SUBJECT: &str = "the expression";
        let failure: &Failure = self.value()?.failures.iter().find(|failure| !failure.fault.is_truncation())?;
        Some(Mistake::new(failure.fault.code(), failure.message(SUBJECT), &self.part).help(failure.remedy(SUBJECT)))
    }
}

pub struct Call<'a> {
    pub name: &'static str,
    pub operands: Vec<Operand>,
    pub part: Range<usize>,
    pub conventions: Conventions,
    /// Whether its operands, with those taken as settings, are made of literals alone.
    pub literal: bool,
    guard: Option<Guard>,
    steps: &'a mut Vec<Step>,
}

impl<'a> Call<'a> {
    pub fn new(
        name: &'static str,
        operands: Vec<Operand>,
        part: &Range<usize>,
        conventions: Conventions,
        steps: &'a mut Vec<Step>,
    ) -> Self {
        let literal = operands.iter().all(|operand| operand.literal);
        Self { name, operands, part: part.clone(), conventions, literal, guard: None, steps }
    }

    pub fn data_type(&self, index: usize) -> DataType {
        self.operands[index].data_type
    }

    /// The operand's type if it passes `test`. `noun` completes "… needs".
    pub fn expect(&self, index: usize, noun: &str, test: impl Fn(DataType) -> bool) -> Result<DataType, Mistake> {
        let Operand { data_type, part, .. } = &self.operands[index];
        if test(*data_type) {
            return Ok(*data_type);
        }
        Err(Mistake::new("type", format!("`{}` needs {noun} here, not {data_type}", self.name), part)
            .help("convert the value with a cast, as in (DT_I4)x or (DT_WSTR, 50)x"))
    }

    pub fn boolean(&self, index: usize) -> Result<(), Mistake> {
        let checked = self.expect(index, "true or false", |data_type| data_type == DataType::Bool);
        checked.map(drop).map_err(|mistake| mistake.help("compare the value with something, as in `x != 0`"))
    }

    pub fn number(&self, index: usize) -> Result<DataType, Mistake> {
        self.expect(index, "a number", DataType::is_number)
    }

    /// Checks for text, and gives its declared length.
    pub fn text(&self, index: usize) -> Result<u32, Mistake> {
        Ok(self.expect(index, "text", DataType::is_text)?.length().unwrap_or_default())
    }

    /// Checks for an integer and has it held in 64 bits. Gives its value if that is constant.
    pub fn count(&mut self, index: usize) -> Result<Option<i64>, Mistake> {
        if self.expect(index, "an integer", DataType::is_integer)? == DataType::UI8 {
            self.convert(index, DataType::I8)?;
        }
        Ok(self.constant(index).and_then(|count| count.slice()?.first().copied()))
    }

    /// The mistake of two operands whose types do not go together.
    pub fn mismatch(&self, left: DataType, right: DataType) -> Mistake {
        Mistake::new("type", format!("`{}` cannot combine {left} and {right}", self.name), &self.part)
            .help("cast one of them to the type of the other")
    }

    /// The operand's one row, if it is constant and not NULL.
    pub fn constant(&self, index: usize) -> Option<&Column> {
        self.operands[index].value().map(|value| &value.column).filter(|value| !value.is_null(0))
    }

    /// Takes an operand that must be known before any row is seen. `noun` names it.
    pub fn take_setting(&mut self, index: usize, noun: &str) -> Result<(Column, Range<usize>), Mistake> {
        let value = self.constant(index).cloned();
        let operand = self.operands.remove(index);
        match (value, operand.error()) {
            (Some(value), _) => Ok((value, operand.part)),
            (None, Some(error)) => Err(error),
            (None, None) => {
                let message = format!("the {noun} of {} cannot be NULL, nor vary from row to row", self.name);
                Err(Mistake::new("type", message, &operand.part).help("use a literal or a variable"))
            }
        }
    }

    /// Casts an operand.
    pub fn convert(&mut self, index: usize, to: DataType) -> Result<(), Mistake> {
        let from = self.data_type(index);
        if from == to {
            return Ok(());
        }
        if !Cast::is_possible(from, to) {
            return Err(Mistake::new("type", format!("{from} cannot be cast to {to}"), &self.part));
        }
        let operand = self.operands.remove(index);
        let (part, cast) = (operand.part.clone(), Cast::new(to, self.conventions));
        let call = Call::new(to.name(), vec![operand], &part, self.conventions, self.steps);
        let converted = call.finish_unloaded(to, move |operands| cast.apply(&operands[0]))?;
        self.operands.insert(index, converted);
        Ok(())
    }

    /// Puts the result of `bind` in the place of the last two operands.
    pub fn join_last(&mut self, bind: Bind) -> Result<(), Mistake> {
        let pair = self.operands.split_off(self.operands.len() - 2);
        let joined = bind(Call::new(self.name, pair, &self.part, self.conventions, self.steps))?;
        self.operands.push(joined);
        Ok(())
    }

    /// What `bind` would do with the operands, as a program that a kernel can run on them.
    pub fn program(&self, bind: Bind) -> Result<Program, Mistake> {
        let input = |(index, own): (usize, &Operand)| Operand::new(own.data_type, Source::Input(index), &own.part);
        let (inputs, mut steps) = (self.operands.iter().enumerate().map(input).collect(), Vec::new());
        let result = bind(Call::new(self.name, inputs, &self.part, self.conventions, &mut steps))?.source;
        Ok(Program { steps, result })
    }

    /// The first operand as the result.
    pub fn unchanged(mut self) -> Operand {
        Operand { part: self.part, literal: self.literal, ..self.operands.swap_remove(0) }
    }

    /// Makes the operands after the first count only in the rows that `guard` picks.
    pub fn guarded(self, guard: Guard) -> Self {
        Self { guard: Some(guard), ..self }
    }

    /// The result of running `kernel` on the operands. It must give a column of type `to`.
    pub fn finish(self, to: DataType, kernel: impl Fn(&[Column]) -> Computed + Send + Sync + 'static) -> Bound {
        self.finish_unloaded(to, move |operands| with_loaded(operands, to, &kernel))
    }

    /// The same, for a kernel that can take BLOBs which lie in files.
    pub fn finish_unloaded(
        mut self,
        to: DataType,
        kernel: impl Fn(&[Column]) -> Computed + Send + Sync + 'static,
    ) -> Bound {
        let operation = Operation { name: self.name, kernel: Box::new(kernel), guard: self.guard };
        let doom = (0..self.operands.len()).find(|&index| self.operands[index].doom.is_some() && self.is_sure(index));
        let doom = doom.and_then(|index| self.operands[index].doom.take());
        let source = match self.operands.iter().map(|operand| operand.value().cloned()).collect() {
            Some(constants) => Source::Constant(operation.apply(constants, 1)),
            None => {
                let operands = self.operands.into_iter().map(|operand| operand.source).collect();
                self.steps.push(Step { operation, operands, has_failed: Default::default() });
                Source::Step(self.steps.len() - 1)
            }
        };
        let result = Operand { literal: self.literal, ..Operand::new(to, source, &self.part) };
        Ok(Operand { doom: doom.or_else(|| result.error().filter(|_| result.literal)), ..result })
    }

    /// Whether the operand is evaluated whatever the rows and the variables hold.
    fn is_sure(&self, index: usize) -> bool {
        let first = self.operands[0].value().filter(|_| self.operands[0].literal);
        index == 0 || self.guard.is_none_or(|guard| first.is_some_and(|first| guard(&first.column, 0, index)))
    }
}
