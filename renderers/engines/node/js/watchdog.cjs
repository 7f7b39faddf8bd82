// A thread that ends this process when a request takes too long or too much memory, or when
// Python is gone. It keeps running while a template loops on the main thread.
"use strict";
const { Worker, isMainThread, workerData } = require("node:worker_threads");
const { send } = require("./channel.cjs");

const TICK_MS = 20;
const LOADING_MS = 60_000n;
const CONDEMNED = -1n;

// A process that gets less of the processor than this is idle, and not on a busy host.
const LEAST_SHARE = 0.04;

// In milliseconds: the deadline by the wall clock, which is zero between requests, and the
// processor time at which the request has done all the work that it may.
const deadline = isMainThread ? new BigInt64Array(new SharedArrayBuffer(16)) : workerData.deadline;
const now = () => process.hrtime.bigint() / 1_000_000n;
let workBegan = 0;

function worked() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function start(mostBytes, parent) {
  const workerData = { deadline, mostBytes, parent, startedBy: process.ppid };
  const worker = new Worker(__filename, { workerData, argv: process.argv.slice(2) });
  return new Promise((resolve, reject) => worker.once("online", resolve).once("error", reject));
}

function arm(seconds) {
  workBegan = worked();
  Atomics.store(deadline, 1, BigInt(Math.ceil(workBegan + seconds * 1000)));
  Atomics.store(deadline, 0, now() + BigInt(Math.ceil(seconds * 1000)));
  Atomics.notify(deadline, 0);
}

/** Returns the seconds of work that the request took. */
function disarm() {
  // Once condemned, an answer would leave the next request to be killed for this one's fault.
  for (let due = CONDEMNED; due < 0n || Atomics.compareExchange(deadline, 0, due, 0n) !== due; )
    due = Atomics.load(deadline, 0);
  return (worked() - workBegan) / 1000;
}

/** Stop the wall clock while Python answers. Returns the function that restarts it. */
function wait() {
  const began = now();
  Atomics.add(deadline, 0, LOADING_MS);
  return () => Atomics.add(deadline, 0, now() - began - LOADING_MS);
}

/** Stop both clocks, for work that is no template's fault. Returns what restarts them. */
function stopClock() {
  const [began, resume] = [worked(), wait()];
  return () => {
    const spent = worked() - began;
    workBegan += spent;
    Atomics.add(deadline, 1, BigInt(Math.ceil(spent)));
    resume();
  };
}

function isOrphan(parent) {
  if (process.platform !== "win32" && process.ppid !== workerData.startedBy) return true;
  try {
    return !process.kill(parent, 0);
  } catch (error) {
    return error.code === "ESRCH";
  }
}

function end(limit) {
  try {
    send("killed", limit);
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}

function watch({ mostBytes, parent }) {
  const nap = new Int32Array(new SharedArrayBuffer(4));
  // The share of the processor that the process has had over the last few ticks.
  let share = 1;
  for (;;) {
    // Between requests the main thread is reading, and notices by itself that Python is gone.
    Atomics.wait(deadline, 0, 0n);
    const [time, work] = [now(), worked()];
    Atomics.wait(nap, 0, 0, TICK_MS);
    share = 0.9 * share + (0.1 * (worked() - work)) / Number(now() - time || 1n);
    const due = Atomics.load(deadline, 0);
    if (due === 0n) continue;
    const isHeldBack = share > LEAST_SHARE && worked() < Atomics.load(deadline, 1);
    const isLate = (now() > due && !isHeldBack) || isOrphan(parent);
    if (!isLate && process.memoryUsage.rss() <= mostBytes) continue;
    const isStillRunning = Atomics.compareExchange(deadline, 0, due, CONDEMNED) === due;
    if (isStillRunning) end(isLate ? "timeout" : "memory");
  }
}

if (isMainThread) module.exports = { arm, disarm, start, stopClock, wait };
else watch(workerData);
