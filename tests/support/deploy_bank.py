"""A small bank of operations lessons, with the tasks that should and should not recall them. Model-written."""

# (goal id, title, summary, tasks that should recall it)
INCIDENTS = [
    (
        "index",
        "Deploy the billing API",
        "The migration timed out after ten minutes. Root cause: an index built without CONCURRENTLY locked the "
        "invoices table. Rolled back and paged the on-call engineer.",
        ["Deploy the invoicing API", "Add an index to the orders table", "Write a database migration"],
    ),
    (
        "retry",
        "Add retries to the payment client",
        "Two customers were charged twice because the retry fired after a gateway timeout. I should have sent an "
        "idempotency key with each charge.",
        ["Make the checkout retry failed card charges", "Handle payment gateway timeouts"],
    ),
    (
        "cert",
        "Renew the TLS certificate for the admin site",
        "Browsers still saw the expired certificate because nginx was never reloaded. Next time, reload nginx after "
        "certbot finishes.",
        ["Rotate the SSL cert on the public website", "Set up certbot"],
    ),
    (
        "cron",
        "Schedule the nightly sales report",
        "The report went out five hours early because cron on that host runs in UTC, not in the office's time zone.",
        ["Set up a cron job for the weekly digest", "Send a report every morning at 9"],
    ),
    (
        "docker",
        "Speed up the CI image build",
        "Every build reinstalled all packages because the Dockerfile copied the source before requirements.txt. "
        "Fixed by copying the requirements first.",
        ["Write a Dockerfile for the worker", "Our docker builds are slow"],
    ),
    (
        "flaky",
        "Fix the flaky signup test",
        "The test failed one run in ten because it slept for a fixed second and the email queue was slower. "
        "I should have polled for the email with a deadline.",
        ["Stabilise the intermittent login test", "Write an end-to-end test for password reset emails"],
    ),
    (
        "s3",
        "Export last year's orders to S3",
        "The export stopped at 1,000 objects because list_objects_v2 is paginated and I ignored the next page.",
        ["List all files in the backups bucket on S3", "call list_objects_v2"],
    ),
    (
        "oom",
        "Import the product catalogue",
        "The pod was OOMKilled because the importer read the whole CSV into memory. Next time, stream it in chunks.",
        ["Load a huge CSV file of customers", "pod keeps running out of memory"],
    ),
    (
        "oracle",
        "Sync the warehouse stock levels",
        "The sync failed with ORA-00942. It turned out that the service account had no grant on the new view.",
        ["Why would the nightly job print ORA-00942 on Tuesdays?", "Update the inventory sync"],
    ),
    (
        "force",
        "Tidy up the release branch",
        "I overwrote two commits from another agent. Never force-push to a shared branch.",
        ["Rebase the feature branch and push it", "git push --force origin main"],
    ),
]

OFF_TOPIC = [
    "How long should sourdough proof before baking?",
    "Plan a three-day trip to Lisbon",
    "What is the best way to train a puppy to sit?",
    "Write a sonnet about autumn leaves",
    "Explain the causes of the French Revolution",
    "Which running shoes suit flat feet?",
    "Translate good morning into Japanese",
    "How do I repot an orchid?",
    "Who won the 1998 football World Cup?",
    "Suggest a wine to go with grilled salmon",
    "What are the symptoms of iron deficiency?",
    "Tune a guitar to drop D",
    "How far is Jupiter from the Sun?",
    "Knit a scarf for a beginner",
    "Find a birthday present for my grandmother",
    "What is the plot of Hamlet?",
    "How do volcanoes form?",
    "Teach me a chess opening for black",
    "Remove a red wine stain from a carpet",
    "Is it going to rain this weekend?",
]


def completions():
    return [
        {"goal_id": goal_id, "title": title, "status": "failed", "summary": summary}
        for goal_id, title, summary, _ in INCIDENTS
    ]
