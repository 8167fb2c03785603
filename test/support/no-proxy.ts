// Unit tests talk only to their own servers on loopback. End-to-end tests install packages, and keep the proxy.
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) Reflect.deleteProperty(process.env, name);
