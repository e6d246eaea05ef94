// graphile-worker at its fastest documented settings.
// usage: graphile.mjs POSTGRES_URL create | enqueue TASKS [keyed] | settle | drain TASKS [URL to POST each to] | drop
import { writeFileSync } from "node:fs";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger, run, runMigrations } from "graphile-worker";
import pg from "pg";

const [connectionString, action, count, option] = process.argv.slice(2);
const logger = new Logger(() => () => {});
const db = new pg.Client({ connectionString });

async function enqueue() {
  await db.query(
    `select count(*) from graphile_worker.add_jobs(array(
       select ('work', json_build_object('id', i), null, null, null, ${option ? "i::text" : "null"}, null, null)
              ::graphile_worker.job_spec
       from generate_series(1, $1::int) i))`,
    [count],
  );
}

const agent = new http.Agent({ keepAlive: true });
const post = (payload) =>
  new Promise((resolve, reject) => {
    const request = http.request(option, { method: "POST", agent }, (reply) => reply.resume().on("end", resolve));
    request.on("error", reject).end(JSON.stringify(payload));
  });

// Prints a line once the last job has left the table, and only then stops and writes the ids that it saw.
async function drain() {
  const ids = [];
  const tasks = Number(count);
  const { promise: allSeen, resolve } = Promise.withResolvers();
  const work = async ({ id }) => {
    if (option) await post({ id });
    if (ids.push(id) === tasks) resolve();
  };
  const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  const runner = await run({
    connectionString,
    logger,
    taskList: { work },
    preset: { worker: { concurrentJobs: 24, maxPoolSize: 25, ...batching } },
  });
  await allSeen;
  // From the end of the index, where any that are left will be.
  while ((await db.query("select max(id) from graphile_worker._private_jobs")).rows[0].max !== null) await sleep(2);
  console.log("drained");
  await runner.stop();
  writeFileSync("ids.json", JSON.stringify(ids));
}

async function settle() {
  await db.query("vacuum analyze graphile_worker._private_jobs");
  await db.query("checkpoint");
}

const actions = {
  create: () => runMigrations({ connectionString, logger }),
  enqueue,
  settle,
  drain,
  drop: () => db.query("drop schema graphile_worker cascade; checkpoint"),
};

await db.connect();
await actions[action]();
await db.end();
