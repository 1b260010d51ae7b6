// Addresses. All that a link should reproduce lives in the hash: `#/path?query`.

/** `path` with a query string. Empty values are left out, and a list repeats its name. */
export function withQuery(path, values = {}) {
  const pairs = Object.entries(values)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => (value ?? "") !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const listLink = (filters) => withQuery("#/", filters);
export const submitLink = (source) => withQuery("#/new", source);
export const experimentLink = (id) => `#/experiments/${id}`;

export function currentRoute() {
  const [, path, search] = /^#?([^?]*)\??(.*)$/.exec(location.hash);
  return { path, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Note a choice in the address, without adding a step for the back button. */
export function remember(choice) {
  const { path, query } = currentRoute();
  history.replaceState(null, "", withQuery(`#${path}`, { ...query, ...choice }));
}
