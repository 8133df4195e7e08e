//! Proves step mode and frame adoption without any machine code.

use super::Runtime;
use super::function::Function;
use super::settings::SelfTest;
use crate::bytecode::{Body, FIRST_LOCAL};
use crate::engine::{Address, FINISHED, FrameData};
use crate::types::Types;

impl Runtime {
    pub(super) fn run_self_test(&self, function: &Function, frame: Address, test: SelfTest) {
        let Some(body) = &function.body else { return };
        let offers = {
            let mut state = function.state.lock();
            state.calls += 1;
            state.calls
        };
        for steps in 0.. {
            let data = self.engine.read_frame(frame);
            if data.ip == FINISHED {
                return;
            }
            if test == SelfTest::Adopt {
                self.forget_dead_slots(body, &data);
                // Later offers try the other two ways on, each after a different number of steps.
                match offers % 3 {
                    _ if steps != offers / 3 % 32 => {}
                    2 => {
                        self.engine.run_frame(frame, false);
                        continue;
                    }
                    0 => return,
                    _ => {}
                }
            }
            self.engine.run_frame(frame, true);
        }
    }

    /// Leaves of each dead value only what an exit would put back.
    fn forget_dead_slots(&self, body: &Body, frame: &FrameData) {
        let live = &body.live[body.node_at[&(frame.ip as u32)]];
        for slot in (FIRST_LOCAL..body.snapshot.stack_size).filter(|&slot| !live.values.contains(slot)) {
            let variant = self.slot_address(frame, slot);
            let ty = self.engine.type_at(variant);
            if !Types::HOLDING_OBJECTS.has(ty) {
                self.engine.destroy_variant(variant);
                self.engine
                    .init_variant(variant, if live.tags.contains(slot) { ty } else { body.snapshot.first_type(slot) });
            }
        }
    }
}
