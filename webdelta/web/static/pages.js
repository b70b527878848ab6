// One of the app's own pages, fetched so that a part of it can take the place of the same part here.
export async function fetchPage(address, request) {
  const response = await fetch(address, request);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
