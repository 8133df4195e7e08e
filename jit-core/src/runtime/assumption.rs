//! What all code takes for granted, until a script is loaded that could tell.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    /// No script reads reference counts.
    CountsUnseen,
    /// No script installs a logger, which would run whenever an error is printed.
    ErrorsUnheard,
    /// No script reloads another.
    NoReloads,
}

impl Assumption {
    pub const ALL: [Self; 3] = [Self::CountsUnseen, Self::ErrorsUnheard, Self::NoReloads];

    /// A script that names one of these methods ends the assumption.
    pub fn methods(self) -> &'static [&'static str] {
        match self {
            Self::CountsUnseen => &["get_reference_count", "unreference"],
            Self::ErrorsUnheard => &["add_logger"],
            Self::NoReloads => &["reload"],
        }
    }

    /// What is lost with it, and why.
    pub(super) fn loss(self) -> String {
        let optimisation = match self {
            Self::CountsUnseen => "borrowed objects",
            Self::ErrorsUnheard => "builtins run no script",
            Self::NoReloads => "destructors reload no script",
        };
        format!("{optimisation}: a script names {}", self.methods().join(" or "))
    }
}
