"""The minimal worker: claim, render, send, record. Start reading at `loop`, then `handler`.

It imports no feature, driver or transport. `interfaces` says what it needs from them.
"""
