/// Runs `work` compiled for the widest vectors that this processor has. Only what is inlined into
/// it gains, so mark the closure and its callees `#[inline(always)]`. No result changes by a bit.
// Without the `FnOnce` bound here, a closure is called through a shim that is not inlined.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
