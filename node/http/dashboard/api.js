// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

const PATIENCE_MS = 8000;
const TOKEN_KEY = "seula-token";

// The server answered, and said no.
export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

export const setToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

export const streamPath = (stream) => `v1/streams/${encodeURIComponent(stream)}`;

// An integer that a double would round becomes a BigInt.
export const parse = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source)
      ? BigInt(context.source)
      : value,
  );

async function refusalOf(response) {
  const isOurs = response.headers.get("Content-Type")?.startsWith("application/json");
  const message = isOurs ? (await response.json()).error : `the server answered ${response.status}`;
  return new Refusal(response.status, message);
}

export async function request(path, {method = "GET", query, body, signal}) {
  const headers = {};
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`;
  if (body) headers["Content-Type"] = "application/json";
  const url = query ? `${path}?${new URLSearchParams(query)}` : path;
  const response = await fetch(url, {method, headers, signal, body: body && JSON.stringify(body), cache: "no-store"});
  if (!response.ok) throw await refusalOf(response);
  return response;
}

export async function ask(path, {signal, ...options} = {}) {
  const signals = [AbortSignal.timeout(PATIENCE_MS), signal].filter(Boolean);
  try {
    return parse(await (await request(path, {...options, signal: AbortSignal.any(signals)})).text());
  } catch (error) {
    throw error instanceof Refusal ? error : new Error("The server does not answer.", {cause: error});
  }
}
