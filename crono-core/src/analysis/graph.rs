//! Which loads follow which, and why. Loads are numbered in their written order.

use std::collections::{HashMap, VecDeque};

use crate::model::TableName;

/// A link says that `load` follows `earlier`.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub load: usize,
    pub earlier: usize,
    pub reason: Reason<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason<'a> {
    /// The load names the earlier one with `AFTER`.
    Stated,
    /// The earlier load creates this table, which the snapshot lacks.
    Creates(&'a TableName),
    /// The earlier load inserts into this table of the snapshot.
    Fills(&'a TableName),
    /// Both write one table, and their written order is taken as meant.
    AsWritten,
    /// This is the usual order of such loads.
    Usual,
}

impl Reason<'_> {
    /// Returns true unless the author could have meant the other order.
    pub fn is_certain(self) -> bool {
        !matches!(self, Self::Fills(_) | Self::Usual)
    }
}

/// A load's number, and the positions in the order of the loads that it directly follows.
pub type Turn = (usize, Vec<usize>);

/// A graph never has a cycle.
pub struct Graph<'a> {
    /// Each load has its links to those that it follows.
    links: Vec<Vec<Link<'a>>>,
}

impl<'a> Graph<'a> {
    pub fn of(loads: usize) -> Self {
        Self { links: vec![Vec::new(); loads] }
    }

    /// Fails with the cycle that the link would close. Two loads keep the first reason that links them.
    pub fn add(&mut self, link: Link<'a>) -> Result<(), Vec<Link<'a>>> {
        if self.links[link.load].iter().any(|known| known.earlier == link.earlier) {
            return Ok(());
        }
        if let Some(mut cycle) = self.path(link.earlier, link.load, |_| true) {
            cycle.push(link);
            return Err(cycle);
        }
        self.links[link.load].push(link);
        Ok(())
    }

    /// Returns the shortest chain of links that count by which `from` follows `to`.
    pub fn path(&self, from: usize, to: usize, counts: impl Fn(&Link<'a>) -> bool) -> Option<Vec<Link<'a>>> {
        let (mut reached_by, mut queue) = (HashMap::new(), VecDeque::from([from]));
        while !reached_by.contains_key(&to) {
            for &link in self.links[queue.pop_front()?].iter().filter(|link| counts(link)) {
                reached_by.entry(link.earlier).or_insert_with(|| {
                    queue.push_back(link.earlier);
                    link
                });
            }
        }
        let mut path =
            Vec::from_iter(std::iter::successors(reached_by.get(&to), |link| reached_by.get(&link.load)).copied());
        path.reverse();
        Some(path)
    }

    /// Always takes the first load that waits for none.
    pub fn sorted(&self) -> Vec<Turn> {
        let (mut order, mut positions) = (Vec::new(), vec![None; self.links.len()]);
        let mut open = VecDeque::from_iter(0..self.links.len());
        while let Some((at, next, mut after)) = open.iter().enumerate().find_map(|(at, &load)| {
            Some((at, load, self.links[load].iter().map(|link| positions[link.earlier]).collect::<Option<Vec<_>>>()?))
        }) {
            open.remove(at);
            positions[next] = Some(order.len());
            after.sort_unstable();
            order.push((next, after));
        }
        order
    }
}
