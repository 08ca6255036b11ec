//! The rows of a dimension that no source row gave: its unknown member, and placeholders.

use super::LoadPlanner;
use crate::model::{Amount, Answer, DimensionFault, Fact, Fault, InputValue, Task, Test};
use crate::plan::builder::{Builder, Steps, count, either, execute, when};
use crate::plan::{LoadOperation, MemberOperation};
use crate::strategy::Reads;
use crate::typed::Placeholders;

const PLACEHOLDERS: &str = "Fill the placeholders whose rows have arrived";

impl<'a> LoadPlanner<'a, '_> {
    /// A dry run writes the member too, which takes no value of the identity.
    pub(super) fn keep_member(&mut self, builder: &mut Builder<'a>) -> Steps {
        let (output, Some(surrogate)) =
            (self.output, self.plan.table.target.member.filter(|_| self.plan.load.member.is_some()))
        else {
            return Steps::new();
        };
        let [find, find_other_key, find_former, update, insert, advance] = [
            MemberOperation::Find,
            MemberOperation::FindOtherKey,
            MemberOperation::FindFormer,
            MemberOperation::Update,
            MemberOperation::Insert,
            MemberOperation::AdvanceIdentity,
        ]
        .map(|it| self.statement(builder, "Keep the unknown member", LoadOperation::Member(it)));
        // The identity gives out positive numbers, so a real row may have such a surrogate.
        let (may_be_real, [updated]) = (Test::from(surrogate > 0), builder.counters());
        let keeping = [
            output.refuse(
                Test::all([may_be_real.clone(), Test::Finds(find_other_key)]),
                Fault::Dimension(DimensionFault::SurrogateOfMember),
            ),
            when(self.plan.updates_member(), output.write(update, Answer::Rows(updated))),
        ];
        let adding = [
            output.refuse(Test::Finds(find_former), Fault::Dimension(DimensionFault::FormerMember)),
            output.write(insert, Answer::Ignored),
            when(Test::all([may_be_real, !Test::IsDryRun]), execute(advance)),
            output.task(Task::NoteMember),
        ];
        either(Test::Finds(find), keeping.concat(), adding.concat())
    }

    pub(super) fn refuse_key_of_member(&mut self, builder: &mut Builder<'a>) -> Steps {
        let plan = self.plan;
        let applies = plan.table.target.member.is_some()
            && !plan.key.is_empty()
            && plan.strategy.reads != Reads::Mentions
            && !plan.strategy.only_deletes();
        let operation = LoadOperation::Member(MemberOperation::KeysInSource);
        let finds = Test::Finds(self.statement(builder, "Refuse the key of the unknown member", operation));
        self.output.refuse(Test::all([applies.into(), finds]), Fault::Dimension(DimensionFault::KeyOfMember))
    }

    /// Any load may have added placeholders, even one of another program, so only the live table can tell.
    pub(super) fn may_have_placeholders(&self) -> Test {
        Test::all([(self.plan.strategy.reads != Reads::Mentions).into(), self.output.is(Fact::MayHavePlaceholders)])
    }

    /// A placeholder gets its values before the diff, which then finds nothing to change and starts no version.
    pub(super) fn fill_placeholders(&mut self, builder: &mut Builder<'a>) -> Steps {
        let plan = self.plan;
        let applies =
            plan.strategy.inserts() && (plan.load.placeholders == Placeholders::Fills || plan.strategy.keeps_history());
        let stamp = plan.table.audit.iter().map(|_| InputValue::Stamp).collect();
        let counting = count(self.statement(builder, PLACEHOLDERS, LoadOperation::CountPlaceholders), self.filled);
        let filling = self.bound_statement(builder, PLACEHOLDERS, LoadOperation::FillPlaceholders, stamp);
        // A remembered deletion may also end the filled version, and its key must still count only once.
        let listing = when(
            plan.timeline.is_some(),
            execute(self.statement(builder, PLACEHOLDERS, LoadOperation::ListPlaceholders)),
        );
        let (keys, filling) =
            ((LoadOperation::KeysOfPlaceholders, self.filled.into()), self.output.write(filling, Answer::Ignored));
        let filling = self.logged(builder, keys, filling, Amount::default());
        let steps = [counting, when(self.filled.is_positive(), [listing, filling].concat())];
        when(Test::all([applies.into(), self.may_have_placeholders()]), steps.concat())
    }

    pub(super) fn spare_placeholders(&mut self, builder: &mut Builder<'a>) -> Steps {
        let sparing = self.statement(builder, "Take no placeholder for absent", LoadOperation::SparePlaceholders);
        when(Test::all([self.plan.can_remove().into(), self.may_have_placeholders()]), execute(sparing))
    }
}
