//! Random queries. Each has the columns `K`, `A`, `B` and `T` of an input, so that any can stand inside another.

use crate::properties::dice::Dice;

pub struct Writer<'a> {
    pub dice: &'a mut Dice,
    pub aliases: usize,
}

pub const SHAPES: usize = 20;

impl Writer<'_> {
    /// Returns a table or a derived table, and its alias.
    fn source(&mut self, depth: usize) -> (String, String) {
        self.aliases += 1;
        let alias = format!("x{}", self.aliases);
        let source = match depth > 0 && self.dice.percent(45) {
            true => {
                let shape = self.dice.below(SHAPES);
                format!("({}) {alias}", self.query(shape, depth - 1, ["", ""]))
            }
            false => {
                self.dice.pick(&["ods.P @", "ods.P @", "ods.Q @", "ods.Q @", "ods.H @ CURRENT"]).replace('@', &alias)
            }
        };
        (source, alias)
    }

    /// `marks` stand before and after the key. The key is mostly unique, so that most runs are not refused.
    pub fn query(&mut self, shape: usize, depth: usize, [before, after]: [&str; 2]) -> String {
        let [(first, x), (second, y), (third, z)] = [depth, depth, 0].map(|depth| self.source(depth));
        let dice = &mut *self.dice;
        let (join, not) = (dice.pick(&["JOIN", "LEFT JOIN"]), dice.pick(&["", "NOT "]));
        let filter = dice.pick(&["1 = 1", "$x.B > 1", "$x.T <> 'x'", "$x.A IS NULL OR $x.B < 3"]);
        let link = dice.pick(&["$y.K = $x.A", "$y.A = $x.A", "$y.A = $x.K AND $y.B > 1", "$y.B < $x.B", "$y.T = $x.T"]);
        let (whole, having) =
            ("^$x.K K~, $x.A, $x.B, $x.T", dice.pick(&["", "HAVING count(*) > 1", "HAVING max($x.B) < 4"]));
        let template = match shape {
            0 => format!("SELECT {whole} FROM $1 WHERE {filter}"),
            1 => format!("SELECT ^$x.K K~, $y.A, $x.B, $y.T FROM $1 {join} $2 ON $y.K = $x.A WHERE {filter}"),
            2 => format!("SELECT ^$x.K K~, $y.A, $z.B, $x.T FROM $1 {join} $2 ON $y.K = $x.A LEFT JOIN $3 ON $z.K = $y.B"),
            3 => format!("SELECT {whole} FROM $1 {} JOIN $2 ON {link}", dice.pick(&["SEMI", "ANTI"])),
            4 => format!("SELECT {whole} FROM $1 WHERE {not}EXISTS (SELECT 1 FROM $2 WHERE {link}) OR $x.B = 0"),
            5 => format!("SELECT {whole} FROM $1 WHERE $x.A {not}IN (SELECT $y.A FROM $2 WHERE $y.B = 1)"),
            6 => format!("SELECT ^$x.K K~, (SELECT max($y.B) FROM $2 WHERE {link}) A, $x.B, $x.T FROM $1"),
            7 => format!(
                "SELECT ^$x.A K~, sum($x.B) A, count(DISTINCT $x.T) B, min($x.T) T FROM $1 WHERE {filter} GROUP BY $x.A {having}"
            ),
            8 => format!(
                "SELECT ^$y.A K~, sum($x.B) A, count(*) B, max($y.T) T FROM $1 {join} $2 ON $y.K = $x.A GROUP BY $y.A {having}"
            ),
            9 => format!(
                "SELECT ^$x.K K~, count($y.K) A, min($y.B) B, max($y.T) T FROM $1 {join} $2 ON {link} GROUP BY $x.K"
            ),
            10 => format!(
                "SELECT {whole} FROM $1 WHERE $x.K % 2 = 0 UNION ALL SELECT $y.K, $y.A, $y.B, $y.T FROM $2 WHERE $y.K % 2 = 1 {}",
                dice.pick(&["", "OR $y.B = 4 AND $y.A = 1"])
            ),
            11 => "SELECT ^$x.K K~, sum($x.B) OVER (PARTITION BY $x.A) A,
                   CAST(rank() OVER (PARTITION BY $x.A ORDER BY $x.B) AS int) B, $x.T FROM $1"
                .to_owned(),
            12 => format!(
                "SELECT ^$x.K K~, count(*) OVER (PARTITION BY $y.T) A, $x.B, $y.T FROM $1 {join} $2 ON $y.K = $x.A"
            ),
            13 => format!("SELECT DISTINCT ^$x.A K~, $x.A % 2 A, $y.B, $y.T FROM $1 {join} $2 ON $y.K = $x.A"),
            14 => format!(
                "SELECT ^$x.A K~, $x.A % 3 A, 1 B, CAST('x' AS varchar(5)) T FROM $1 {} SELECT $y.B, $y.B % 3, 1, 'x' FROM $2",
                dice.pick(&["UNION", "EXCEPT", "INTERSECT"])
            ),
            15 => format!(
                "SELECT ^$x.K K~, $z.A, $z.B, $x.T FROM $1 {} APPLY (SELECT count(*) A, max($y.B) B FROM $2 WHERE {link}) $z",
                dice.pick(&["CROSS", "OUTER"])
            ),
            16 => format!("SELECT ^$y.K K~, $x.A, $y.B, $x.T FROM $1 JOIN $2 ON $y.A = $x.K WHERE {filter}"),
            17 => format!(
                "SELECT {whole} FROM $1 WHERE EXISTS (
                    SELECT 1 FROM $2 WHERE {link} AND {not}EXISTS (SELECT 1 FROM $3 WHERE $z.K = $y.B AND $z.A <> $x.B))"
            ),
            18 => format!("SELECT ^$x.K + 1 K~, $x.A, $x.B, $x.T FROM $1 LEFT JOIN $2 ON {link} WHERE $y.K IS NULL"),
            _ => "SELECT ^$x.K K~, $y.A, $x.B, $y.T FROM $1, $2 WHERE $y.K = $x.B".to_owned(),
        };
        let text = template.replace('^', before).replace('~', after);
        let named = [("$x", x), ("$y", y), ("$z", z), ("$1", first), ("$2", second), ("$3", third)];
        named.iter().fold(text, |text, (mark, name)| text.replace(mark, name))
    }
}
