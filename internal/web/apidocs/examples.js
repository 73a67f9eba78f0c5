// These fill in the placeholders of the examples, so that Execute works, and so does the curl that it shows.

const exampleKey = "K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE";

/** The license that was last created on this page, or given a new key. */
let license = { id: "YOUR_LICENSE_ID", key: exampleKey };

/**
 * @param {{url: string, body?: string}} request
 * @returns {Promise<{url: string, body?: string}>}
 */
async function fillInIds(request) {
  request.url = request.url.replace("YOUR_LICENSE_ID", license.id);
  if (!request.url.endsWith("/api/licenses")) {
    request.body &&= request.body.replace(exampleKey, license.key);
  }
  if ((request.url + request.body).includes("YOUR_CONSUMER_ID")) {
    const id = await consumerId();
    request.url = request.url.replace("YOUR_CONSUMER_ID", id);
    request.body &&= request.body.replace("YOUR_CONSUMER_ID", id);
  }
  return request;
}

/** @returns {Promise<string>} the consumer of the token under Authorize, or else the placeholder */
async function consumerId() {
  /** @type {string | undefined} */
  const token = window.ui.authSelectors.authorized().getIn(["bearer", "value"]);
  const me = token && (await fetch("/api/me", { headers: { Authorization: `Bearer ${token}` } }));
  return me?.ok ? (await me.json()).data.id : "YOUR_CONSUMER_ID";
}

/** @param {{url: string, status: number, body: {data: {id: string, key: string}}}} response */
function noteNewLicense(response) {
  const created = response.status === 201 && response.url.endsWith("/api/licenses");
  const rotated = response.status === 200 && response.url.endsWith(`/${license.id}/rotate`);
  if (created || rotated) {
    license = response.body.data;
  }
  return response;
}
