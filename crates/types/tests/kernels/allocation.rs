//! Reading the spellings that fill real files takes no allocation for each row.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rowmill_types::{Cast, Column, DataType, Texts};

use crate::support::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn locale_dates_and_grouped_numbers() {
    for (locale, text, to) in [
        ("en-US", "3/14/2026 1:05:09 PM", DataType::DbTimestamp),
        ("en-US", "Sat, 14-MAR-2026", DataType::DbDate),
        ("de-DE", "14.03.2026", DataType::DbDate),
        ("de-DE", "14. März 2026", DataType::Date),
        ("en-US", "($1,234,567.50)", DataType::Cy),
        ("de-DE", "-1.234,5", DataType::R8),
        ("fr-FR", "-1 234", DataType::I4),
    ] {
        let (cast, column) =
            (Cast::new(to, ssis_in(locale)), Column::new(DataType::STRING, Texts::from_iter([text; 500])));
        let before = ALLOCATIONS.get();
        assert_eq!(cast.apply(&column).failures, []);
        assert!(ALLOCATIONS.get() - before < 10, "{text}");
    }
}
