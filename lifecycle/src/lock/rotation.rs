use crate::pki::Root;
use serde::{Deserialize, Serialize};

/// How far `kubeloom secrets rotate` has come. The bundle holds this round, and the hosts may not yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rotation {
    pub round: Round,
    pub only: Vec<Root>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Round {
    /// The new keys are made, and no host is to have them until an organisation's CA has signed them.
    Unsigned,
    TrustBoth,
    Switch,
    DropOld,
}

impl Round {
    pub fn number(self) -> u8 {
        self as u8
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Unsigned => "The new CAs wait for your organisation's signature.",
            Self::TrustBoth => "Round 1 of 3: trust the new keys beside the old.",
            Self::Switch => "Round 2 of 3: sign and encrypt with the new keys.",
            Self::DropOld => "Round 3 of 3: drop the old keys.",
        }
    }
}
