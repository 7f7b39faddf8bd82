"""The ways to send a message.

table                  which transport a URL names
smtp/, providers/      the transports
wording                what a refusal's words are about
failover               several transports in order, shared between threads
breaker, pool          the circuit breaker of each, and its connections
"""
