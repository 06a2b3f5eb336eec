//! What an example knows of an instruction's attributes and metadata.

use crate::Symbol;
use crate::annotation::{Annotation, Place};
use crate::datum::Datum;
use crate::expr::Expr;

/// The states in which one attribute or piece of metadata can be.
#[derive(Clone, PartialEq)]
pub(super) struct States {
    pub(super) place: Place,
    name: Symbol,
    can_be_absent: bool,
    /// What it can hold if it is there. `None` for anything.
    values: Option<Vec<Datum>>,
}

impl States {
    /// The states that fit an annotation. A computed value is taken to allow all.
    pub(super) fn of(annotation: &Annotation) -> States {
        let (place, name, implied) = (annotation.place, annotation.name.clone(), annotation.implied());
        let choices = match &annotation.value {
            None => return States { place, name, can_be_absent: false, values: None },
            Some(Expr::OneOf(several)) => several,
            Some(one) => std::slice::from_ref(one),
        };
        let mut states = States { place, name, can_be_absent: false, values: Some(Vec::new()) };
        for choice in choices {
            match choice {
                Expr::Const(Datum::Bool(false)) => states.can_be_absent = true,
                Expr::Const(Datum::Bool(true)) => states.values = None,
                Expr::Const(value) => {
                    states.can_be_absent |= implied.as_ref() == Some(value);
                    states.values.iter_mut().for_each(|values| values.push(value.clone()));
                }
                _ => {
                    states.can_be_absent |= implied.is_some() || !matches!(choice, Expr::Var(_) | Expr::Any);
                    states.values = None;
                }
            }
        }
        states
    }

    pub(super) fn is_about(&self, annotation: &Annotation) -> bool {
        self.place == annotation.place && self.name == annotation.name
    }

    pub(super) fn is_unrestricted(&self) -> bool {
        self.can_be_absent && self.values.is_none()
    }

    /// Whether each state of `other` is one of these.
    pub(super) fn includes(&self, other: &States) -> bool {
        let has_values = match (&self.values, &other.values) {
            (None, _) => true,
            (Some(own), Some(others)) => others.iter().all(|value| own.contains(value)),
            (Some(_), None) => false,
        };
        has_values && (self.can_be_absent || !other.can_be_absent)
    }

    /// What a variable of `annotation` can be bound to, if that is known.
    pub(super) fn readings(&self, annotation: &Annotation) -> Option<Vec<Datum>> {
        let implied = annotation.implied();
        let mut readings = match &self.values {
            None if implied == Some(Datum::Bool(false)) => vec![Datum::Bool(true)],
            values => values.clone()?,
        };
        if let Some(implied) = implied
            && self.can_be_absent
            && !readings.contains(&implied)
        {
            readings.push(implied);
        }
        Some(readings)
    }

    /// Narrows `known` by `more`. Returns whether some state is left.
    pub(super) fn meet(known: &mut Vec<States>, more: &States) -> bool {
        let Some(both) = known.iter_mut().find(|it| it.place == more.place && it.name == more.name) else {
            known.push(more.clone());
            return true;
        };
        both.can_be_absent &= more.can_be_absent;
        match (&mut both.values, &more.values) {
            (Some(own), Some(others)) => own.retain(|value| others.contains(value)),
            (own @ None, others) => own.clone_from(others),
            (Some(_), None) => {}
        }
        both.can_be_absent || both.values.as_ref().is_none_or(|values| !values.is_empty())
    }
}
