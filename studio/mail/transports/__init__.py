"""The ways to send a message.

table                  which transport a URL names
smtp/, providers/      the transports
wording                what a refusal's words are about
failover               several transports in order, shared between threads
health, pool           when one of them rests, and its connections
"""
