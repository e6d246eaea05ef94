#include <array>

#include "store/migrations.h"

namespace sluice::store {
namespace {

constexpr std::array first_tables{
    R"(CREATE TABLE IF NOT EXISTS sluice_migrations (
         version BIGINT NOT NULL PRIMARY KEY, applied_at BIGINT NOT NULL, compatible BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_leases (
         name $NAME NOT NULL PRIMARY KEY, token BIGINT NOT NULL, expires_at BIGINT NOT NULL,
         host $TEXT NOT NULL, scope $TEXT NOT NULL, pid BIGINT NOT NULL, last_write BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_blobs (
         id BIGINT NOT NULL, part BIGINT NOT NULL, piece BIGINT NOT NULL, bytes $BYTES NOT NULL,
         PRIMARY KEY (id, part, piece)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_blob_holders (
         holder $NAME NOT NULL, blob_id BIGINT NOT NULL, PRIMARY KEY (holder, blob_id), UNIQUE (blob_id, holder)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_jobs (
         name $NAME NOT NULL PRIMARY KEY, held_run BIGINT NOT NULL, open_run BIGINT NOT NULL, last_run BIGINT NOT NULL,
         definition BIGINT NOT NULL, source_columns $BYTES NOT NULL, left_out $BYTES NOT NULL,
         checkpoint $BYTES NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_runs (
         id $SERIAL, job $NAME NOT NULL, nonce $NAME NOT NULL, command $NAME NOT NULL, status $NAME NOT NULL,
         started_at BIGINT NOT NULL, finished_at BIGINT NOT NULL, extracted BIGINT NOT NULL, error $TEXT NOT NULL,
         blocked_by BIGINT NOT NULL, decided_by $TEXT NOT NULL, decision_reason $TEXT NOT NULL,
         definition BIGINT NOT NULL, source_columns $BYTES NOT NULL, left_out $BYTES NOT NULL,
         checkpoint $BYTES NOT NULL, worker $TEXT NOT NULL, config BIGINT NOT NULL, parameters $BYTES NOT NULL,
         stages $BYTES NOT NULL, invalid BIGINT NOT NULL, counts $BYTES NOT NULL, listeners $BYTES NOT NULL,
         head_run BIGINT NOT NULL, job_definition BIGINT NOT NULL, root $NAME NOT NULL,
         UNIQUE (job, id), UNIQUE (head_run, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_run_loads (
         run BIGINT NOT NULL, ordinal BIGINT NOT NULL, name $NAME NOT NULL, status $NAME NOT NULL, place $TEXT NOT NULL,
         definition BIGINT NOT NULL, change_set BIGINT NOT NULL, manifest BIGINT NOT NULL,
         first_load BIGINT NOT NULL, baseline BIGINT NOT NULL,
         inserted BIGINT NOT NULL, updated BIGINT NOT NULL, deleted BIGINT NOT NULL, rejected BIGINT NOT NULL,
         released BIGINT NOT NULL, in_doubt BIGINT NOT NULL, error $TEXT NOT NULL, arrived BIGINT NOT NULL,
         spared BIGINT NOT NULL, postponed BIGINT NOT NULL, unapproved BIGINT NOT NULL, facts $BYTES NOT NULL,
         adopted BIGINT NOT NULL, others BIGINT NOT NULL,
         PRIMARY KEY (run, ordinal)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_trips (
         run BIGINT NOT NULL, ordinal BIGINT NOT NULL, load_name $NAME NOT NULL, rule $NAME NOT NULL,
         actual BIGINT NOT NULL, allowed BIGINT NOT NULL, message $TEXT NOT NULL, quotation $TEXT NOT NULL,
         child $NAME NOT NULL, PRIMARY KEY (run, ordinal)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_audit (
         id $SERIAL, at BIGINT NOT NULL, action $NAME NOT NULL, job $NAME NOT NULL, run BIGINT NOT NULL,
         decided_by $TEXT NOT NULL, reason $TEXT NOT NULL, detail $TEXT NOT NULL, UNIQUE (job, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_baselines (
         job $NAME NOT NULL, load_name $NAME NOT NULL, id BIGINT NOT NULL, place $TEXT NOT NULL,
         place_hash BIGINT NOT NULL, key_columns $BYTES NOT NULL, manifest BIGINT NOT NULL, records BIGINT NOT NULL,
         pending BIGINT NOT NULL, sending BIGINT NOT NULL, day $NAME NOT NULL, day_opening BIGINT NOT NULL,
         day_deletes BIGINT NOT NULL, day_changes BIGINT NOT NULL, day_inserts BIGINT NOT NULL DEFAULT 0,
         day_scopes $BYTES, reach BIGINT NOT NULL DEFAULT 0, untried BIGINT NOT NULL DEFAULT 0,
         PRIMARY KEY (job, load_name), UNIQUE (place_hash, job, load_name)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_log (
         id $SERIAL, at BIGINT NOT NULL, level BIGINT NOT NULL, job $NAME NOT NULL, run BIGINT NOT NULL,
         agent $NAME NOT NULL, message $TEXT NOT NULL, UNIQUE (job, id), UNIQUE (run, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_open_runs (
         run BIGINT NOT NULL PRIMARY KEY, job $NAME NOT NULL, token BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_job_totals (
         job $NAME NOT NULL, status $NAME NOT NULL, runs BIGINT NOT NULL, inserted BIGINT NOT NULL,
         updated BIGINT NOT NULL, deleted BIGINT NOT NULL, rejected BIGINT NOT NULL, finished_at BIGINT NOT NULL,
         PRIMARY KEY (job, status)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_files (
         job $NAME NOT NULL, hash $HASH NOT NULL, path $BYTES NOT NULL, origin $BYTES NOT NULL, state $NAME NOT NULL,
         stamp $BYTES NOT NULL, size BIGINT NOT NULL, digest $BYTES NOT NULL, sample $BYTES NOT NULL,
         last_line BIGINT NOT NULL, run BIGINT NOT NULL, at BIGINT NOT NULL, missing_since BIGINT NOT NULL,
         progress $BYTES NOT NULL, error $TEXT NOT NULL, PRIMARY KEY (job, hash)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_cursors (
         job $NAME NOT NULL, load_name $NAME NOT NULL, piece BIGINT NOT NULL, place_hash $HASH NOT NULL,
         bytes $BYTES NOT NULL, PRIMARY KEY (job, load_name, piece)) $PLAIN)",

    R"(CREATE TABLE IF NOT EXISTS sluice_queues (
         name $NAME NOT NULL PRIMARY KEY, next_id BIGINT NOT NULL, latest_at BIGINT NOT NULL, paused BIGINT NOT NULL,
         claims BIGINT NOT NULL, most_claims BIGINT NOT NULL,
         head_at BIGINT NOT NULL, head_id BIGINT NOT NULL, head_waits_until BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_tasks (
         queue $NAME NOT NULL, available_at BIGINT NOT NULL, id BIGINT NOT NULL, waits_until BIGINT NOT NULL,
         together BIGINT NOT NULL, tasks BIGINT NOT NULL, payload_bytes BIGINT NOT NULL, has_progress BIGINT NOT NULL,
         pack $BYTES NOT NULL, PRIMARY KEY (queue, available_at, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_task_keys (
         queue $NAME NOT NULL, hash $HASH NOT NULL, available_at BIGINT NOT NULL, id BIGINT NOT NULL,
         PRIMARY KEY (queue, hash)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_claims (
         id BIGINT NOT NULL PRIMARY KEY, queue $NAME NOT NULL, token BIGINT NOT NULL, tasks BIGINT NOT NULL,
         packs BIGINT NOT NULL, attempts BIGINT NOT NULL, may_split BIGINT NOT NULL, progress $BYTES NOT NULL) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_claimed_tasks (
         claim BIGINT NOT NULL, ordinal BIGINT NOT NULL, pack $BYTES NOT NULL, PRIMARY KEY (claim, ordinal)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_dead_tasks (
         queue $NAME NOT NULL, id BIGINT NOT NULL, available_at BIGINT NOT NULL, unique_key $HASH NOT NULL,
         attempts BIGINT NOT NULL, interrupted BIGINT NOT NULL, died_at BIGINT NOT NULL, progress $BYTES NOT NULL,
         error $BYTES NOT NULL, payload $HUGE NOT NULL, PRIMARY KEY (queue, id), UNIQUE (queue, died_at, id)) $PLAIN)",
    // Each column is wider than its check, so that a lax `sql_mode` cannot cut a value to fit.
    R"(CREATE TABLE IF NOT EXISTS sluice_inbox (
         id $SERIAL, queue $WORD NOT NULL, payload $PROSE NOT NULL, delay_seconds DOUBLE, unique_key $PROSE,
         if_waiting $WORD DEFAULT 'replace', inserted_at $STAMP,
         CONSTRAINT sluice_inbox_queue_has_1_to_255_bytes_and_no_leading_at_sign
           CHECK (LENGTH(CAST(queue AS $BINARY)) BETWEEN 1 AND 255 AND SUBSTR(queue, 1, 1) <> '@'),
         CONSTRAINT sluice_inbox_payload_is_at_most_1_mib CHECK (LENGTH(CAST(payload AS $BINARY)) <= 1048576),
         CONSTRAINT sluice_inbox_unique_key_is_at_most_1_mib CHECK (LENGTH(CAST(unique_key AS $BINARY)) <= 1048576),
         CONSTRAINT sluice_inbox_delay_seconds_is_at_most_a_billion CHECK (delay_seconds <= 1000000000),
         CONSTRAINT sluice_inbox_if_waiting_is_replace_postpone_or_keep
           CHECK (if_waiting IN ('replace', 'postpone', 'keep'))) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_triggers (
         id $SERIAL, job $NAME NOT NULL, run BIGINT NOT NULL, retries BIGINT NOT NULL, expires_at BIGINT NOT NULL,
         ended BIGINT NOT NULL, cancelled BIGINT NOT NULL DEFAULT 0, approval $BYTES,
         refusal $TEXT, UNIQUE (run, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_alerts (
         queue $NAME NOT NULL, job $NAME NOT NULL, topic $NAME NOT NULL, at BIGINT NOT NULL, total BIGINT NOT NULL,
         untold BIGINT NOT NULL, latest $TEXT NOT NULL, PRIMARY KEY (queue, job, topic)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_requests (
         job $NAME NOT NULL, hash $HASH NOT NULL, at BIGINT NOT NULL,
         PRIMARY KEY (job, hash), UNIQUE (at, job, hash)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_slots (
         job $NAME NOT NULL, hash $HASH NOT NULL, trigger_id BIGINT NOT NULL,
         PRIMARY KEY (job, hash), UNIQUE (trigger_id, job, hash)) $KEYED)",

    R"(CREATE TABLE IF NOT EXISTS sluice_streams (
         name $NAME NOT NULL PRIMARY KEY, last_id BIGINT NOT NULL, total BIGINT NOT NULL, routing BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_packs (
         stream $NAME NOT NULL, last_id BIGINT NOT NULL, messages BIGINT NOT NULL, total BIGINT NOT NULL,
         at BIGINT NOT NULL, topic $NAME NOT NULL, publisher $NAME NOT NULL, publication BIGINT NOT NULL,
         kind BIGINT NOT NULL, opaque BIGINT NOT NULL, blob_id BIGINT NOT NULL, part BIGINT NOT NULL,
         pack $BYTES NOT NULL, PRIMARY KEY (stream, last_id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_agents (
         name $NAME NOT NULL PRIMARY KEY, events BIGINT NOT NULL DEFAULT 0, exchanges BIGINT NOT NULL DEFAULT 0,
         handed_events BIGINT NOT NULL DEFAULT 0, handed_exchanges BIGINT NOT NULL DEFAULT 0,
         epoch BIGINT NOT NULL DEFAULT 0, enabled BIGINT NOT NULL DEFAULT 1, sleeping BIGINT NOT NULL DEFAULT 0,
         blocked BIGINT NOT NULL DEFAULT 0, blocked_on BIGINT NOT NULL DEFAULT 0, contact_at BIGINT NOT NULL DEFAULT 0,
         failing_since BIGINT NOT NULL DEFAULT 0, failure $TEXT, registration $BYTES) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_spans (
         agent $NAME NOT NULL, stream $NAME NOT NULL, after_id BIGINT NOT NULL, through_id BIGINT NOT NULL,
         selection $BYTES NOT NULL, PRIMARY KEY (agent, stream, after_id), UNIQUE (stream, agent, after_id)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_provisions (
         agent $NAME NOT NULL, provides BIGINT NOT NULL, topic $NAME NOT NULL,
         PRIMARY KEY (agent, provides, topic), UNIQUE (topic, provides, agent)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_message_ids (
         agent $NAME NOT NULL, hash $HASH NOT NULL, at BIGINT NOT NULL,
         PRIMARY KEY (agent, hash), UNIQUE (at, agent, hash)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_open_requests (
         name $NAME NOT NULL PRIMARY KEY, own_id $NAME NOT NULL, requester $NAME NOT NULL, responder $NAME NOT NULL,
         topic $NAME NOT NULL, opaque BIGINT NOT NULL, next_packet BIGINT NOT NULL, expires_at BIGINT NOT NULL,
         notes $BYTES NOT NULL, UNIQUE (expires_at, name)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_set_aside (
         agent $NAME NOT NULL, id BIGINT NOT NULL, at BIGINT NOT NULL, topic $NAME NOT NULL, reason $TEXT NOT NULL,
         message $BYTES NOT NULL, kind BIGINT NOT NULL, opaque BIGINT NOT NULL, publisher $NAME NOT NULL,
         label $BYTES NOT NULL, selected BIGINT NOT NULL, PRIMARY KEY (agent, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_missed_deletes (
         agent $NAME NOT NULL, record BIGINT NOT NULL, topic $NAME NOT NULL, message $BYTES NOT NULL,
         PRIMARY KEY (agent, record)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_agent_log (
         id $SERIAL, at BIGINT NOT NULL, level BIGINT NOT NULL, agent $NAME NOT NULL, purged BIGINT NOT NULL,
         message $TEXT NOT NULL, UNIQUE (agent, id), UNIQUE (level, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_known_objects (
         job $NAME NOT NULL, hash $HASH NOT NULL, deleted_at BIGINT NOT NULL, record $BYTES NOT NULL,
         PRIMARY KEY (job, hash), UNIQUE (deleted_at, job, hash)) $PLAIN)",

    R"(CREATE TABLE IF NOT EXISTS sluice_sweeps (
         job $NAME NOT NULL PRIMARY KEY, at BIGINT NOT NULL, error $TEXT NOT NULL, removed $BYTES NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_retention (
         name $NAME NOT NULL PRIMARY KEY, in_force BIGINT NOT NULL, asked BIGINT NOT NULL,
         asked_since BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_counters (name $NAME NOT NULL PRIMARY KEY, value BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_leaders (
         term BIGINT NOT NULL PRIMARY KEY, worker $NAME NOT NULL, token BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_workers (
         id $NAME NOT NULL PRIMARY KEY, host $TEXT NOT NULL, scope $TEXT NOT NULL, pid BIGINT NOT NULL,
         version $NAME NOT NULL, role $NAME NOT NULL, pools $BYTES NOT NULL, threads BIGINT NOT NULL,
         config BIGINT NOT NULL, lease BIGINT NOT NULL, state $NAME NOT NULL, busy BIGINT NOT NULL,
         problem $TEXT NOT NULL, warning $TEXT NOT NULL, started_at BIGINT NOT NULL, heard_at BIGINT NOT NULL,
         told_to_drain BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_definitions (
         number $SERIAL, job $NAME NOT NULL, hash BIGINT NOT NULL, pool $TEXT NOT NULL, schedule $TEXT NOT NULL) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_configs (
         config BIGINT NOT NULL, definition BIGINT NOT NULL, unused_since BIGINT NOT NULL DEFAULT 0,
         PRIMARY KEY (config, definition)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_schedule_marks (
         job $NAME NOT NULL PRIMARY KEY, schedule $TEXT NOT NULL, through BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_job_controls (
         job $NAME NOT NULL PRIMARY KEY, paused BIGINT NOT NULL, cancels BIGINT NOT NULL, cancelled_by $TEXT NOT NULL,
         trace_level BIGINT NOT NULL, trace_until BIGINT NOT NULL) $KEYED)",
};

// A released one is never edited.
constexpr std::array migrations{Migration{.statements = first_tables, .compatible = false}};

}  // namespace

Migrations released_migrations() { return migrations; }

}  // namespace sluice::store
