import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { createSecureContext } from "node:tls";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { decodeText } from "../text.ts";

const DAY_MS = 86_400_000;
/** Apple's devices refuse a certificate that lasts over 825 days. */
const LIFE_DAYS = 800;
const RENEW_DAYS = 30;

/** In PEM form. */
export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

export async function readCertificate(certPath: string, keyPath: string): Promise<Certificate> {
  try {
    const certificate = {
      cert: decodeText(await readFile(certPath)),
      key: decodeText(await readFile(keyPath)),
    };
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    throw new MistakeError({ message: `${certPath} and ${keyPath} cannot serve TLS: ${messageOf(error)}.` });
  }
}

/** Phones must accept each new certificate by hand, so one is kept for as long as it names the printed host. */
export function stillServes(certificate: Certificate, host: string): boolean {
  try {
    createSecureContext(certificate);
    const x509 = new X509Certificate(certificate.cert);
    const isNamed = (isIP(host) ? x509.checkIP(host) : x509.checkHost(host)) !== undefined;
    return isNamed && Date.parse(x509.validTo) > Date.now() + RENEW_DAYS * DAY_MS;
  } catch {
    return false;
  }
}

export async function makeCertificate(hosts: readonly string[]): Promise<Certificate> {
  const { generate } = await import("selfsigned");
  const altNames = hosts.map((host) =>
    isIP(host) ? { type: 7 as const, ip: host } : { type: 2 as const, value: host },
  );
  const made = await generate([{ name: "commonName", value: "Tutti panel" }], {
    keyType: "ec",
    curve: "P-256",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + LIFE_DAYS * DAY_MS),
    extensions: [
      { name: "basicConstraints", cA: false },
      { name: "keyUsage", digitalSignature: true, critical: true },
      { name: "extKeyUsage", serverAuth: true },
      { name: "subjectAltName", altNames },
    ],
  });
  return { cert: made.cert, key: made.private };
}
