// These fill in the placeholders of the examples, so that Execute works, and so does the curl that it shows.

/** The license that was last created on this page. */
let licenseId = "YOUR_LICENSE_ID";

/**
 * @param {{url: string, body?: string}} request
 * @returns {Promise<{url: string, body?: string}>}
 */
async function fillInIds(request) {
  request.url = request.url.replace("YOUR_LICENSE_ID", licenseId);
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

/** @param {{url: string, status: number, body: {data: {id: string}}}} response */
function noteNewLicense(response) {
  if (response.status === 201 && response.url.endsWith("/api/licenses")) {
    licenseId = response.body.data.id;
  }
  return response;
}
