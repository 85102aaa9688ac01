//! Keeps trials at one step, and spreads them over workers.
//!
//! A worker only accelerates its trial. This thread keeps a copy, which it updates at each evaluation. If the worker
//! fails, that copy repeats the steps since then and takes over. Training is deterministic, so the results are the same.

use super::{
    evaluation::Evaluation,
    trial::Trial,
    worker::{Request, read_reply, write_request},
};
use crate::{
    error::Result,
    interruption::run_with_check,
    model::BackendKind,
    playground::{
        experiment::Tensors,
        spec::{PendingReply, WorkerPool},
    },
};

pub struct TrialGroup {
    members: Vec<Member>,
    worker_pool: Option<WorkerPool>,
    step: usize,
}

struct Member {
    /// It may be behind the group's step, unless there is an `evaluation`.
    trial: Trial,
    /// Of the group's step.
    evaluation: Option<Evaluation>,
    worker_state: WorkerState,
}

#[derive(Clone, Copy, PartialEq)]
enum WorkerState {
    /// The worker has no copy of the trial yet.
    Empty,
    Running,
    Failed,
}

impl TrialGroup {
    /// There must be a trial, and all must be at step 0.
    pub fn new(trials: Vec<Trial>, worker_pool: Option<WorkerPool>) -> Self {
        let worker_pool = worker_pool.filter(|_| trials.len() > 1);
        let members =
            trials.into_iter().map(|trial| Member { trial, evaluation: None, worker_state: WorkerState::Empty });
        Self { members: members.collect(), worker_pool, step: 0 }
    }

    pub fn step(&self) -> usize {
        self.step
    }

    /// Returns this thread's copy of a trial. It is at the current step after [`Self::evaluate_trials`].
    pub fn get_trial(&self, index: usize) -> &Trial {
        &self.members[index].trial
    }

    pub async fn train_steps(&mut self, step_count: usize) -> Result<()> {
        self.step += step_count;
        self.members.iter_mut().for_each(|member| member.evaluation = None);
        // Workers cannot be interrupted, and neither can a trial that would then be behind the others.
        run_with_check(None, self.update_members(false)).await
    }

    pub async fn evaluate_trials(&mut self) -> Result<()> {
        self.update_members(true).await
    }

    /// Returns each trial's evaluation at the current step, or none before [`Self::evaluate_trials`] has succeeded.
    pub fn list_evaluations(&self) -> Vec<&Evaluation> {
        self.members.iter().map(|member| member.evaluation.as_ref()).collect::<Option<_>>().unwrap_or_default()
    }

    /// Adopts the `states` of the trials at `step`.
    pub fn restore_states(&mut self, step: usize, states: impl Iterator<Item = Tensors>) -> Result<()> {
        self.step = step;
        for (member, state) in self.members.iter_mut().zip(states) {
            member.trial.trainer.restore_state(step, &state)?;
            (member.evaluation, member.worker_state) = (None, WorkerState::Empty);
        }
        Ok(())
    }

    /// After a divergence, returns the term that caused it, if that is known.
    pub fn find_non_finite_term(&self) -> Option<String> {
        self.members.iter().find_map(|Member { trial, evaluation, .. }| match evaluation {
            Some(evaluation) => evaluation.find_non_finite_term(),
            None => trial.trainer.find_non_finite_term(),
        })
    }

    /// Brings every trial that has no evaluation to the current step. All requests are sent before any reply is awaited.
    async fn update_members(&mut self, should_evaluate: bool) -> Result<()> {
        let (step, worker_pool) = (self.step, self.worker_pool.as_ref());
        let members = self.members.iter_mut().enumerate().filter(|(_, member)| member.evaluation.is_none());
        let updates = Vec::from_iter(members.map(|(trial_index, member)| {
            let request = Request { trial_index, step, should_evaluate };
            (worker_pool.and_then(|worker_pool| member.send_request(worker_pool, request)), member)
        }));
        let mut result = Ok(());
        for (pending_reply, member) in updates {
            // Every reply is awaited even after an error, so that no worker is busy when it gets its next message.
            if let Some(pending_reply) = pending_reply {
                if pending_reply.await.is_some_and(|reply| member.adopt_reply(&reply, step).is_ok()) {
                    continue;
                }
                // If the trial has diverged, this thread's copy does so too, and identifies the term.
                member.worker_state = WorkerState::Failed;
            }
            if result.is_ok() {
                result = member.update_in_this_thread(step, should_evaluate).await;
            }
        }
        result
    }
}

impl Member {
    /// Returns `None` if this thread is to carry out `request`: if no step is needed, or the trial trains on a GPU.
    fn send_request(&mut self, worker_pool: &WorkerPool, request: Request) -> Option<PendingReply> {
        let is_on_gpu = self.trial.trainer.get_backend_report().kind == BackendKind::Gpu;
        if self.worker_state == WorkerState::Failed || is_on_gpu || self.trial.step() == request.step {
            return None;
        }
        let is_first_message = std::mem::replace(&mut self.worker_state, WorkerState::Running) == WorkerState::Empty;
        Some(worker_pool(request.trial_index, &write_request(request, is_first_message.then_some(&self.trial))))
    }

    fn adopt_reply(&mut self, reply: &[u8], step: usize) -> Result<()> {
        if let (Some(evaluation), state) = read_reply(reply)? {
            self.trial.trainer.restore_state(step, &state)?;
            self.evaluation = Some(evaluation);
        }
        Ok(())
    }

    async fn update_in_this_thread(&mut self, step: usize, should_evaluate: bool) -> Result<()> {
        self.trial.train_until(step).await?;
        self.evaluation = should_evaluate.then(|| self.trial.evaluate_model()).transpose()?;
        Ok(())
    }
}
