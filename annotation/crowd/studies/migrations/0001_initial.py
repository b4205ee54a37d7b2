import annotation.crowd.studies.models
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('labeling', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='StudyLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel', models.CharField(help_text="The platform's name.", max_length=20)),
                ('name', models.CharField(max_length=100)),
                ('key', models.CharField(default=annotation.crowd.studies.models.new_key, max_length=24, unique=True)),
                ('size', models.PositiveIntegerField(help_text='The answers that one session asks for.')),
                ('codes', models.JSONField(help_text='A completion code or URL for each ending that has one.')),
                ('managed', models.BooleanField(default=False, help_text="Run through the platform's API, which checks arrivals.")),
                ('closed', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='study_links', to='labeling.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='Session',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reference', models.CharField(blank=True, help_text="The platform's id for the session.", max_length=100)),
                ('study', models.CharField(blank=True, help_text="The platform's id for the study.", max_length=100)),
                ('answered_before', models.PositiveIntegerField()),
                ('answers', models.PositiveIntegerField(help_text='Counted when it ends.', null=True)),
                ('ending', models.CharField(blank=True, choices=[('completed', 'Completed'), ('no-work', 'Found no work'), ('screened-out', 'Screened out'), ('no-consent', 'Did not consent'), ('abandoned', 'Left unfinished')], max_length=15)),
                ('unlocked', models.BooleanField(default=False, help_text='An admin lets the participant in from one new browser.')),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('annotator', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sessions', to='labeling.annotator')),
                ('link', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='sessions', to='studies.studylink')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('link', 'annotator', 'reference'), name='session_once')],
            },
        ),
    ]
