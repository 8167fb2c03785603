/** The size of Node's pool. */
export const WORKERS = Number.parseInt(process.env.UV_THREADPOOL_SIZE ?? '') || 4;
