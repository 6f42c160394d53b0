/** Why this browser cannot connect from here, or "" if it can. */
export function whyUnsupported() {
  if (!isSecureContext) {
    return "Browsers allow WebTransport only on a secure page. Open this one over HTTPS, or as localhost.";
  }
  if (!("WebTransport" in globalThis)) {
    return "This browser has no WebTransport, which the game runs over. Try a recent Chrome, Edge or Firefox.";
  }
  return "";
}
