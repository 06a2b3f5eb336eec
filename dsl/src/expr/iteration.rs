//! Going through the rows of `(X for k in LIST)`.

use serde::{Deserialize, Serialize};

use super::{Expr, World};
use crate::builtin::Builtin;
use crate::datum::Datum;
use crate::ids::{NodeId, VarId};

/// The most elements that one `for` inside a rule goes through.
pub const MAX_LIST: usize = 4096;

/// The names of a `for` inside a rule.
///
/// `for (k, %a) in %rest` has the variable `k`, the operand `%a` of `%rest`, and as its rows the numbers
/// from 0 up to the length of `%rest`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Iteration {
    /// One for the whole row, or one for each of its cells. `None` for `_`.
    pub variables: Vec<Option<VarId>>,
    pub operand: Option<ListOperand>,
}

/// A node that stands for one of the values of a matched `..%rest`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListOperand {
    pub node: NodeId,
    pub list: NodeId,
}

/// The rows that `rows` gives, or why it gives none.
pub(crate) fn evaluate_rows(rows: &Expr, world: &mut dyn World) -> Result<Datum, String> {
    let too_long = |length: &dyn std::fmt::Display| {
        format!("this list has {length} elements, and a list can have at most {MAX_LIST}")
    };
    // A range is measured before it is made.
    if let Expr::Builtin(Builtin::Range, bounds) = rows
        && let (Datum::Int(start), Datum::Int(end)) = (bounds[0].evaluate(world), bounds[1].evaluate(world))
        && &end - &start > MAX_LIST.into()
    {
        return Err(too_long(&(end - start)));
    }
    match rows.evaluate(world) {
        Datum::Absent => Err("the list of this `for` has no value here".into()),
        list if list.as_list().len() > MAX_LIST => Err(too_long(&list.as_list().len())),
        list => Ok(list),
    }
}

impl Iteration {
    /// Gives the names their values for the row at `index`.
    pub(crate) fn enter(&self, index: usize, row: &Datum, world: &mut dyn World) -> Result<(), String> {
        let cells = if self.variables.len() == 1 { std::slice::from_ref(row) } else { row.as_list() };
        if cells.len() != self.variables.len() {
            let (names, cells) = (self.variables.len(), cells.len());
            return Err(format!("the `for` has {names} names, but the row {row} has {cells}"));
        }
        for (variable, cell) in self.variables.iter().zip(cells) {
            if let Some(variable) = variable {
                world.bind(*variable, cell.clone());
            }
        }
        if let Some(operand) = self.operand {
            world.bind_operand(operand, index);
        }
        Ok(())
    }

    /// The list of what `element` is in each of the rows.
    pub(crate) fn collect(&self, rows: &Expr, element: &Expr, world: &mut dyn World) -> Option<Datum> {
        let mut elements = Vec::new();
        for (index, row) in evaluate_rows(rows, world).ok()?.as_list().iter().enumerate() {
            self.enter(index, row, world).ok()?;
            match element.evaluate(world) {
                Datum::Absent => return None,
                value => elements.push(value),
            }
        }
        Some(Datum::List(elements.into()))
    }
}
