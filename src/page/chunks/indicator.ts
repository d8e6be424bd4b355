/** Called once a document, in the user's top-level tabs. */
export function mount(): void {}
