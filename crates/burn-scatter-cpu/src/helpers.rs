//! Threads that help the caller with a kernel, and stay awake for the next.
//!
//! A model's step is many short kernels. A scope of rayon's wakes a thread for each, and waits for that thread even when
//! no work is left, which can take longer than the kernel.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread waits before it sleeps. It spans the gaps between the kernels of a step.
const PATIENCE: Duration = Duration::from_millis(1);

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// One caller at a time holds this.
static HELPERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());

/// The work, and how many threads may do it.
type Offer = Option<(Work<'static>, usize)>;

/// Each helper holds a read lock while it works.
static OFFER: RwLock<Offer> = RwLock::new(None);
static OFFERS_MADE: AtomicUsize = AtomicUsize::new(0);

/// Lets up to `threads` threads call `work` with their number. Only the caller, which is 0, is sure to, and a helper
/// may call it twice. So `work` must draw tasks until none is left.
pub fn run(threads: usize, work: Work) {
    // Work that is already on one of rayon's pools stays there.
    if rayon::current_thread_index().is_none()
        && let Ok(mut helpers) = HELPERS.try_lock()
    {
        for number in helpers.len() + 1..threads {
            helpers.push(thread::spawn(move || help(number)).thread().clone());
        }
        let panic = offer(&helpers[..threads - 1], work).pop();
        drop(helpers);
        return panic.map_or((), |panic| resume_unwind(panic));
    }
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|number| scope.spawn(move |_| work(number)));
        work(0)
    })
}

/// Returns the panics of the threads that took part.
#[allow(unsafe_code)]
fn offer(helpers: &[Thread], work: Work) -> Vec<Box<dyn Any + Send>> {
    let panics = Mutex::new(Vec::new());
    let guarded = |number| {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(number))) {
            panics.lock().unwrap_or_else(PoisonError::into_inner).push(panic);
        }
    };
    // SAFETY: helpers use it only under a read lock, and it is taken back under the write lock before this function
    // returns. Nothing in between unwinds.
    let lent = unsafe { std::mem::transmute::<Work, Work<'static>>(&guarded) };
    *lock_offer() = Some((lent, helpers.len() + 1));
    OFFERS_MADE.fetch_add(1, Ordering::Release);
    helpers.iter().for_each(Thread::unpark);
    guarded(0);
    *lock_offer() = None;
    panics.into_inner().unwrap_or_else(PoisonError::into_inner)
}

fn lock_offer() -> RwLockWriteGuard<'static, Offer> {
    let start = Instant::now();
    loop {
        match OFFER.try_write() {
            Ok(offer) => return offer,
            Err(_) if start.elapsed() < PATIENCE => thread::yield_now(),
            Err(_) => return OFFER.write().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

fn help(number: usize) {
    let (mut seen, mut last_worked) = (0, Instant::now());
    loop {
        let made = OFFERS_MADE.load(Ordering::Acquire);
        if made == std::mem::replace(&mut seen, made) {
            if last_worked.elapsed() < PATIENCE { thread::yield_now() } else { thread::park() }
        } else if let Ok(offer) = OFFER.try_read() {
            match *offer {
                Some((_, threads)) if number >= threads => continue,
                Some((work, _)) => work(number),
                None => (),
            }
            last_worked = Instant::now();
        }
    }
}
