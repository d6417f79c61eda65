use burn_scatter_cpu::{compact, sort};

use crate::support::on_every_machine;

#[test]
fn an_index_is_sorted_as_on_the_cpu() {
    on_every_machine(|trial| {
        let count = 1 + trial.below(trial.one_of(&[3, 2000]));
        let slots = trial.slots(trial.len(700), count);
        let (order, offsets) = sort(slots.ids(), count);
        assert_eq!(trial.program().sort(&slots.tiles, count).unwrap().map(|out| out.read::<u32>()), [order, offsets]);

        let expected = compact(slots.ids(), count);
        assert_eq!(
            trial.program().compact(&slots.tiles, count).unwrap().map(|out| out.read::<u32>()),
            [expected.ranks, expected.order, expected.offsets, expected.touched]
        );
    });
}
