// Finds a server, and opens a stream to it over WebTransport.

/**
 * One connection.
 * @typedef {object} Link
 * @property {() => Promise<Uint8Array | null>} read The next bytes. At the end it gives null, or rejects.
 * @property {(bytes: Uint8Array) => void} write
 * @property {() => Promise<Uint8Array | null>} [readDatagram] As `read`, on a link that has datagrams.
 * @property {(datagram: Uint8Array) => void} [writeDatagram]
 * @property {(code: number) => void} close With one of the protocol's Close codes.
 * @property {Promise<{closeCode?: number, reason?: string} | null>} [closed] What the server closed with, if it did.
 */

/**
 * @typedef {object} Address
 * @property {string | URL} [server] Where `ledger serve --web` is. It is asked for the port and the certificate's hashes
 *   at every connect. By default it is the folder of this page.
 * @property {string} [url] Or the WebTransport URL itself, `https://HOST:PORT/ledger`.
 * @property {string[]} [certificateHashes] With `url`: SHA-256 hashes in hex, if the browser would not trust the server.
 */

export const AWAY = 22;

const MAY_BE_UNTRUSTED = "this browser may not trust its certificate, which must come from a public authority " +
  "unless it is P-256 and lasts at most 14 days";

/** A failure that trying again cannot mend. */
export class Unsupported extends Error {}

/**
 * @param {Address} address
 * @param {AbortSignal} signal
 * @returns {Promise<{url: string, hashes: string[]}>}
 */
export async function locate({ server, url, certificateHashes }, signal) {
  if (url) return { url, hashes: certificateHashes ?? [] };
  const base = new URL(server ?? ".", globalThis.location?.href);
  if (!base.pathname.endsWith("/")) base.pathname += "/";
  const response = await fetch(new URL("api/server", base), { cache: "no-store", signal });
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  const { mode, address, port, certificate_hashes } = await response.json();
  if (mode !== "live") throw new Unsupported("This server has no live rooms");
  // A browser tries only the first address of a name, and for localhost that is ::1, where servers seldom listen.
  const host = base.hostname === "localhost" && certificate_hashes.length > 0 ? "127.0.0.1" : base.hostname;
  return { url: `https://${address ?? `${host}:${port}`}/ledger`, hashes: certificate_hashes };
}

/**
 * @param {Address} address
 * @param {AbortSignal} signal
 * @returns {Promise<Link>}
 */
export async function dial(address, signal) {
  if (!("WebTransport" in globalThis)) {
    throw new Unsupported("This needs a browser with WebTransport, and a page on HTTPS or localhost");
  }
  const { url, hashes } = await locate(address, signal);
  const serverCertificateHashes = hashes.map((hex) => ({
    algorithm: "sha-256",
    value: Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16)),
  }));
  const transport = new WebTransport(url, hashes.length > 0 ? { serverCertificateHashes } : {});
  const closed = transport.closed.catch(() => null);
  const close = (/** @type {number} */ closeCode) => transport.close({ closeCode });
  const abandon = () => close(AWAY);
  signal.addEventListener("abort", abandon);
  try {
    await transport.ready.catch((cause) => {
      // A browser does not tell a page why a handshake failed.
      const why = hashes.length > 0 ? "" : `, or ${MAY_BE_UNTRUSTED}`;
      throw new Error(`No connection to ${new URL(url).host}. Its UDP port may be closed${why}`, { cause });
    });
    const stream = await transport.createBidirectionalStream();
    const [reader, writer] = [stream.readable.getReader(), stream.writable.getWriter()];
    const { datagrams } = transport;
    const datagramReader = datagrams.readable.getReader();
    // The standard has replaced `writable`, and browsers have one or the other.
    const datagramWriter = (Reflect.get(datagrams, "createWritable")?.call(datagrams) ?? datagrams.writable)
      .getWriter();
    return {
      readDatagram: async () => (await datagramReader.read()).value ?? null,
      writeDatagram: (datagram) => void datagramWriter.write(datagram).catch(() => {}),
      read: async () => (await reader.read()).value ?? null,
      // A write fails only when the connection has, which reading reports.
      write: (bytes) => void writer.write(bytes).catch(() => {}),
      close,
      closed,
    };
  } finally {
    signal.removeEventListener("abort", abandon);
  }
}
