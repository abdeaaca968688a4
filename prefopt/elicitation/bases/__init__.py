"""The 2026 paper's query bases, and its algorithms that search for one."""
