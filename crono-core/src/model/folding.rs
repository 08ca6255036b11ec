//! What a collation of SQL Server ignores, for the engines that compare text exactly.

use serde::{Deserialize, Serialize};

use super::Name;

/// Two texts are equal under a collation if they are the same once they are folded. Trailing spaces never count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folding {
    pub ignores_case: bool,
    pub ignores_accents: bool,
    /// Whether `ß`, `æ` and `œ` equal the two letters that they stand for.
    pub splits_ligatures: bool,
    /// Whether text sorts by its code points, and not as in a dictionary.
    pub is_binary: bool,
}

impl Folding {
    /// A new SQL Server that is set up for English has this collation.
    pub const USUAL_COLLATION: &str = "SQL_Latin1_General_CP1_CI_AS";

    /// Returns None if the name is not that of a collation of SQL Server.
    pub fn of(collation: &Name, is_unicode: bool) -> Option<Self> {
        let words: Vec<String> = collation.as_str().split('_').map(str::to_ascii_lowercase).collect();
        let has = |word: &str| words.iter().skip(1).any(|own| own == word);
        let is_binary = has("bin") || has("bin2");
        (is_binary || has("ci") || has("cs")).then(|| Self {
            ignores_case: has("ci"),
            ignores_accents: has("ai"),
            // The collations whose names start with `SQL_` have older rules for text that is not Unicode.
            splits_ligatures: !is_binary && (is_unicode || words[0] != "sql"),
            is_binary,
        })
    }

    /// Returns the code of each character that stands for others, with those others. They apply after case is folded.
    pub fn substitutes(self) -> Vec<(u32, &'static str)> {
        let ligatures: &[_] = match (self.splits_ligatures, self.ignores_case) {
            (false, _) => &[],
            (true, true) => &[(223, "'ss'"), (230, "'ae'"), (339, "'oe'")],
            (true, false) => &[(223, "'ss'"), (230, "'ae'"), (339, "'oe'"), (198, "'AE'"), (338, "'OE'")],
        };
        // Greek has a second small sigma, for the end of a word.
        ligatures.iter().copied().chain(self.ignores_case.then_some((962, "chr(963)"))).collect()
    }
}
