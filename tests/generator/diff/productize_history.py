"""What each release of Compozy, from which Productize descends, added to its events.

A step lists new kinds, with the shared payload or the fields of each, and new fields by file.
Fields are strings unless marked: `#` integer, `*` array of strings, `%` array of objects, and `!`
required.
"""

JOB = "index#! attempt# max_attempts#"
RUNTIME = "ide model reasoning_effort access_mode"


def family(prefix, names, payload=None):
    return {f"{prefix}{name}": payload for name in names.split()}


WATCH = "started waiting round_fetched fix_started fix_completed"
WATCH += " push_started push_completed push_failed clean max_rounds"

BEFORE_PRODUCTIZE = {
    "v0.1.11": (
        [
            *family("extension.", "loaded ready failed event"),
            "reusable_agent.lifecycle",
            "task.memory_updated",
            "artifact.updated",
        ],
        {},
    ),
    "v0.2.0": (
        ["run.crashed", *family("review.watch_", WATCH)],
        {
            "kinds/job.queued": RUNTIME,
            "kinds/job.started": RUNTIME,
            "kinds/artifact.updated": "change_kind checksum",
        },
    ),
    "v0.2.2": (["task.file_skipped"], {}),
}

SHARED = {
    "multi": "run_id mode slug slugs* index# total# status child_run_id error",
    "parallel": "run_id child_run_id wave_index# wave_total# task_id phase integration_branch "
    "conflict_files* attempt# max_attempts# worktree_path status error",
}

AFTER_PRODUCTIZE = {
    "v0.2.6": (
        family(
            "task.multi.",
            "started item_queued child_started child_completed child_failed item_canceled",
            "multi",
        )
        | family("task.multi.queue_", "canceled completed", "multi"),
        {},
    ),
    "v0.2.10": (
        family("job.", "pausing paused", f"{JOB} session_id")
        | {"job.resumed": f"{JOB} session_id message_id"},
        {
            "kinds/job.queued": "task_number#",
            "types/session_update": "message_id",
            "types/multi": "parallel_limit# worktree_path base_branch base_commit worktree_status",
        },
    ),
    "v0.2.11": (
        {
            "run.recovery_started": "attempt# strategy recovery_run_id",
            "run.recovery_restarting": "failed_job_ids* recovery_run_id",
            "run.recovered": "attempts# recovery_run_id",
            "run.recovery_exhausted": "error result_path recovery_run_id",
            "task.parallel.plan_started": "run_id workflow integration_branch "
            "parallel_limit# tasks% waves%",
            **family(
                "task.parallel.",
                "wave_started task_started wave_completed merge_started",
                "parallel",
            ),
            **family(
                "task.parallel.",
                "conflict_detected conflict_resolving merged failed rolled_back",
                "parallel",
            ),
        },
        {"kinds/job.failed": "duration_ms#", "kinds/job.cancelled": "duration_ms#"},
    ),
    "v0.2.12": (
        {"task.multi.queue_failed": "multi"}
        | family("task.parallel.", "task_completed phase_changed completed canceled", "parallel"),
        {
            "types/parallel": "worktree_status worktree_reason result_branch",
            "types/multi": "worktree_reason result_branch",
        },
    ),
    "v0.2.15": (
        {
            "job.stalled": f"{JOB} reason last_tool_call",
            "job.parked": f"{JOB} reason last_tool_call last_progress_seq# worktree_path log_path",
            "task.multi.summary": "multi",
        },
        {"types/multi": "completed# recovered# parked#"},
    ),
}
