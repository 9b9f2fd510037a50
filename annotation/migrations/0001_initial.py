import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="InterProEntry",
            fields=[
                ("accession", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("name", models.TextField(blank=True)),
                ("short_name", models.TextField(blank=True)),
                ("type", models.CharField(blank=True, max_length=32)),
                ("parent", models.CharField(blank=True, max_length=32)),
            ],
            options={
                "db_table": "interpro_entry",
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("accession", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("identifier", models.CharField(blank=True, db_index=True, max_length=64)),
                ("creation_date", models.DateField(null=True)),
                ("name", models.TextField(blank=True)),
                ("reviewed", models.BooleanField()),
                ("fragment", models.BooleanField()),
                ("organism", models.TextField(blank=True)),
                ("taxon_id", models.IntegerField(null=True)),
                ("lineage", models.JSONField(null=True)),
                ("sequence", models.TextField()),
                ("checksum", models.CharField(max_length=32)),
                ("signatures", models.JSONField(null=True)),
                ("known_keys", models.JSONField()),
                ("go_terms", models.JSONField()),
                ("locations", models.JSONField()),
                (
                    "families",
                    models.ManyToManyField(
                        db_table="interpro_protein", related_name="members", to="annotation.interproentry"
                    ),
                ),
            ],
            options={
                "db_table": "uniprot_id",
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("import", "Import"),
                            ("download", "Download"),
                            ("crossvalidate", "Cross-validation"),
                            ("train", "Training"),
                            ("annotate", "Annotation"),
                            ("submission", "Submission"),
                            ("localize-train", "Localization training"),
                            ("localize-evaluate", "Localization evaluation"),
                            ("localize", "Localization"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("incomplete", "Incomplete"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("stage", models.CharField(blank=True, max_length=32)),
                ("parameters", models.JSONField(default=dict)),
                ("summary", models.JSONField(default=dict)),
                ("message", models.TextField(blank=True)),
                ("release", models.TextField(blank=True)),
                ("code_version", models.CharField(max_length=64)),
                ("simulated", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=128)),
                ("family", models.CharField(max_length=80)),
                ("text", models.TextField()),
                ("true_positives", models.IntegerField()),
                ("false_positives", models.IntegerField()),
                ("score", models.FloatField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rules", to="annotation.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("checksum", models.CharField(max_length=32)),
                ("feature", models.CharField(max_length=16)),
                ("start", models.IntegerField()),
                ("end", models.IntegerField()),
                ("residue", models.TextField()),
                ("description", models.TextField(blank=True)),
                ("ligand", models.TextField(blank=True)),
                ("ligand_id", models.CharField(blank=True, max_length=32)),
                ("score", models.FloatField()),
                ("tree_score", models.FloatField(null=True)),
                ("template", models.JSONField(null=True)),
                ("language_model_only", models.BooleanField(default=False)),
                (
                    "agreement",
                    models.CharField(
                        choices=[
                            ("agreeing", "Agreeing"),
                            ("new", "New"),
                            ("shifted", "Shifted"),
                            ("differently described", "Described"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotation.entry",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotation.rule",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotation.run",
                    ),
                ),
            ],
            options={
                "db_table": "uniprot_prediction",
            },
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("checksum", models.CharField(max_length=32)),
                ("fold", models.IntegerField(null=True)),
                ("status", models.CharField(max_length=32)),
                ("lost", models.JSONField()),
                ("families", models.JSONField()),
                ("inferred", models.BooleanField()),
                ("homolog", models.CharField(blank=True, max_length=64)),
                ("identity", models.FloatField()),
                ("note", models.TextField(blank=True)),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="annotation.entry",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="annotation.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LocationPrediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("checksum", models.CharField(max_length=32)),
                ("location", models.TextField()),
                ("score", models.FloatField()),
                ("result", models.JSONField()),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predicted_locations",
                        to="annotation.entry",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="locations",
                        to="annotation.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=32)),
                ("label", models.TextField()),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("incomplete", "Incomplete"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempt", models.IntegerField(default=0)),
                ("lease", models.DateTimeField(null=True)),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                ("message", models.TextField(blank=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="annotation.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                (
                    "task",
                    models.CharField(
                        choices=[("sites", "Sites"), ("localization", "Localization")], max_length=16
                    ),
                ),
                ("description", models.JSONField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("published", models.DateTimeField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotation.run",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.UniqueConstraint(fields=("run", "key"), name="one_rule_per_key"),
        ),
        migrations.AddConstraint(
            model_name="outcome",
            constraint=models.UniqueConstraint(fields=("run", "entry"), name="one_outcome_per_entry"),
        ),
        migrations.AddConstraint(
            model_name="locationprediction",
            constraint=models.UniqueConstraint(fields=("run", "entry"), name="one_location_per_entry"),
        ),
    ]
