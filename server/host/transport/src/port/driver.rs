//! Runs quinn's drivers, of the endpoint and of each connection. Each has a task, but where possible it is run inline
//! by whoever woke it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use super::sync::lock;

/// After this long, the remaining drivers go to their tasks, so that a crowd of spectators or of handshakes is shared
/// among the threads.
const MAX_INLINE_TIME: Duration = Duration::from_millis(1);

type Work = Pin<Box<dyn Future<Output = ()> + Send>>;

thread_local! {
    static IS_CAPTURING: Cell<bool> = const { Cell::new(false) };
    /// The drivers that this thread has woken, each at most once.
    static WOKEN: RefCell<VecDeque<Arc<Driver>>> = const { RefCell::new(VecDeque::new()) };
}

struct Driver {
    /// It is `None` once the driver has ended.
    work: Mutex<Option<Work>>,
    /// Whether the driver has been woken and has yet to run.
    is_due: AtomicBool,
    task: Mutex<Waker>,
}

pub(super) fn spawn(work: Work) {
    let (work, task) = (Mutex::new(Some(work)), Mutex::new(Waker::noop().clone()));
    tokio::spawn(Task(Arc::new(Driver { work, is_due: true.into(), task })));
}

/// Runs the action, and then runs on this thread the drivers that it woke, and those that they wake.
pub(super) fn run_woken_by<T>(action: impl FnOnce() -> T) -> T {
    let _capture = WakeCapture::begin();
    let (outcome, began) = (action(), Instant::now());
    while let Some(driver) = WOKEN.with_borrow_mut(VecDeque::pop_front) {
        let is_pending = driver.work.try_lock().is_ok_and(|mut work| driver.run(&mut work).is_pending());
        if !is_pending {
            driver.wake_task();
        }
        if began.elapsed() > MAX_INLINE_TIME {
            break;
        }
    }
    outcome
}

/// Captures wakes on this thread. Dropping it passes any that are left to their tasks, so none is lost in a panic.
struct WakeCapture;

impl WakeCapture {
    fn begin() -> Self {
        IS_CAPTURING.set(true);
        Self
    }
}

impl Drop for WakeCapture {
    fn drop(&mut self) {
        IS_CAPTURING.set(false);
        while let Some(driver) = WOKEN.with_borrow_mut(VecDeque::pop_front) {
            driver.wake_task();
        }
    }
}

impl Driver {
    /// A panic ends this driver alone, as it would on a task of its own.
    fn run(self: &Arc<Self>, work: &mut Option<Work>) -> Poll<()> {
        self.is_due.swap(false, Ordering::AcqRel);
        let (Some(future), waker) = (work.as_mut(), Waker::from(self.clone())) else { return Poll::Ready(()) };
        let poll = AssertUnwindSafe(|| future.as_mut().poll(&mut Context::from_waker(&waker)));
        if catch_unwind(poll).is_ok_and(|poll| poll.is_pending()) {
            return Poll::Pending;
        }
        catch_unwind(AssertUnwindSafe(|| *work = None)).ok();
        Poll::Ready(())
    }

    fn wake_task(&self) {
        let task = lock(&self.task).clone();
        task.wake();
    }
}

impl Wake for Driver {
    fn wake(self: Arc<Self>) {
        match (self.is_due.swap(true, Ordering::AcqRel), IS_CAPTURING.get()) {
            (true, _) => {}
            (false, true) => WOKEN.with_borrow_mut(|woken| woken.push_back(self)),
            (false, false) => self.wake_task(),
        }
    }
}

struct Task(Arc<Driver>);

impl Future for Task {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context) -> Poll<()> {
        lock(&self.0.task).clone_from(cx.waker());
        run_woken_by(|| self.0.run(&mut lock(&self.0.work)))
    }
}

impl Drop for Task {
    /// The work is dropped here because it holds its driver's waker, and that cycle would never be freed.
    fn drop(&mut self) {
        let work = lock(&self.0.work).take();
        drop(work);
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

    use super::*;

    /// Spawns a driver that runs each job that it is sent and then reports. It returns once the driver is waiting.
    async fn job_runner() -> (UnboundedSender<fn()>, UnboundedReceiver<()>) {
        let ((ask, mut asked), (tell, mut told)) = (unbounded_channel::<fn()>(), unbounded_channel());
        spawn(Box::pin(async move {
            while let Some(job) = asked.recv().await {
                job();
                tell.send(()).unwrap();
            }
        }));
        ask.send(|| ()).unwrap();
        told.recv().await.unwrap();
        (ask, told)
    }

    #[tokio::test]
    async fn whoever_wakes_a_driver_runs_it_afterwards_or_else_its_task_does() {
        let (ask, mut told) = job_runner().await;
        run_woken_by(|| {
            ask.send(|| ()).unwrap();
            assert!(told.is_empty());
        });
        assert_eq!(told.try_recv(), Ok(()));
        ask.send(|| ()).unwrap();
        assert!(told.is_empty());
        assert_eq!(told.recv().await, Some(()));
    }

    #[tokio::test]
    async fn a_long_inline_run_leaves_the_rest_to_their_tasks() {
        let ((slow, _told), (ask, mut told)) = (job_runner().await, job_runner().await);
        run_woken_by(|| {
            slow.send(|| std::thread::sleep(2 * MAX_INLINE_TIME)).unwrap();
            ask.send(|| ()).unwrap();
        });
        assert!(told.is_empty());
        assert_eq!(told.recv().await, Some(()));
    }

    #[tokio::test]
    async fn a_panic_ends_one_driver() {
        let ((faulty, mut silence), (ask, mut told)) = (job_runner().await, job_runner().await);
        run_woken_by(|| {
            faulty.send(|| panic!("on purpose")).unwrap();
            ask.send(|| ()).unwrap();
        });
        assert_eq!((silence.recv().await, told.recv().await), (None, Some(())));
    }

    #[test]
    fn a_driver_ends_with_its_runtime() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let (ask, _told) = runtime.block_on(job_runner());
        drop(runtime);
        assert!(ask.is_closed());
    }
}
