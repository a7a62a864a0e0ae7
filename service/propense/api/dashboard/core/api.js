// The one way to the server. The key travels only in the Authorization header, and lasts as long as the tab.

import { h } from "./dom.js";
import { parse } from "./json.js";

const KEY = "propense.key";
const RECONNECT_MILLISECONDS = 1500;

export class ApiError extends Error {
  /** `problem` is the server's RFC 9457 reply, with any facts such as `option` and `choices`. */
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
  }
}

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const forgetKey = () => sessionStorage.removeItem(KEY);

/** Keeps the key only if the server accepts it. */
export async function useKey(key) {
  await request("v1/models", { query: { limit: 1 }, key });
  sessionStorage.setItem(KEY, key);
}

/** A template tag that escapes each value as one segment. Paths are relative, to work under a proxy's prefix. */
export function v1(parts, ...values) {
  return `v1/${String.raw(parts, ...values.map(encodeURIComponent))}`;
}

export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const get = (path, query) => reply(path, { query });
export const post = (path, body = {}, query = {}) => reply(path, { method: "POST", body, query });
export const put = (path, body) => reply(path, { method: "PUT", body });
export const remove = (path) => reply(path, { method: "DELETE" });

/** Only XMLHttpRequest tells how much of a body has been sent. */
export function upload(path, file, query, { onProgress, signal }) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", withQuery(path, query));
    for (const header of Object.entries(authorization())) sending.setRequestHeader(...header);
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(unreachable());
    sending.onabort = () => reject(signal.reason);
    sending.onload = () =>
      sending.status < 300 ? resolve(parse(sending.response)) : reject(refusal(sending.status, sending.response));
    signal.addEventListener("abort", () => sending.abort());
    sending.send(file);
  });
}

/** A plain link could not carry the key. */
export async function download(path, query, fileName) {
  const href = URL.createObjectURL(await (await request(path, { query })).blob());
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The first rows of a job's table, without fetching the rest. */
export async function outputRows(job, part, count) {
  const rows = [];
  for await (const line of lines(v1`jobs/${job.id}/output`, { query: { format: "jsonl", part } })) {
    if (rows.push(parse(line)) === count) break;
  }
  return rows;
}

export const isActive = (job) => job.status === "queued" || job.status === "running";

/** Reports each change until the job ends, and returns it then. A job outlasts a restart, so this does too. */
export async function watchJob(id, { onChange, onLost, signal }) {
  for (;;) {
    try {
      for await (const line of lines(v1`jobs/${id}/events`, { signal })) {
        if (!line.startsWith("data:")) continue;
        const job = parse(line.slice("data:".length));
        if (!isActive(job)) return job;
        onChange(job);
      }
    } catch (error) {
      if (signal.aborted || (error.status >= 400 && error.status < 500)) throw error;
    }
    onLost();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MILLISECONDS));
  }
}

async function reply(path, options) {
  const text = await (await request(path, options)).text();
  return text ? parse(text) : null;
}

async function* lines(path, options) {
  const reader = (await request(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", piece; !(piece = await reader.read()).done;) {
      const whole = (rest + piece.value).split("\n");
      rest = whole.pop();
      yield* whole;
    }
  } finally {
    await reader.cancel();
  }
}

async function request(path, { method = "GET", query, body, signal, key }) {
  const headers = { ...authorization(key), ...(body && { "Content-Type": "application/json" }) };
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(withQuery(path, query), { method, headers, body: sent, signal }).catch(() => {
    throw signal?.reason ?? unreachable();
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

function authorization(key = sessionStorage.getItem(KEY)) {
  return key ? { Authorization: `Bearer ${key}` } : {};
}

function refusal(status, text) {
  const isOurs = text.startsWith("{") && text.includes('"detail"');
  return new ApiError(status, isOurs ? parse(text) : { detail: `The server answered with status ${status}.` });
}

const unreachable = () => new ApiError(0, { detail: "The server cannot be reached. Check that it is running." });
