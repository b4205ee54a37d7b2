import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('studies', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('running', 'Running'), ('paused', 'Paused'), ('stopped', 'Stopped')], default='draft', max_length=10)),
                ('description', models.TextField()),
                ('url', models.TextField(help_text='Where Prolific sends participants.')),
                ('project', models.CharField(blank=True, max_length=100)),
                ('filters', models.JSONField(help_text='As Prolific takes them.')),
                ('audience', models.TextField(blank=True, help_text='The filters in words.')),
                ('minutes', models.PositiveIntegerField()),
                ('reward_cents', models.PositiveIntegerField()),
                ('currency', models.CharField(max_length=3)),
                ('budget_cents', models.PositiveIntegerField()),
                ('places', models.PositiveIntegerField()),
                ('cost_cents', models.PositiveBigIntegerField(help_text='Of all the places, with fees and tax.')),
                ('reference', models.CharField(blank=True, help_text="Prolific's id for the study.", max_length=100)),
                ('status', models.CharField(blank=True, help_text="Prolific's.", max_length=30)),
                ('held', models.BooleanField(default=False, help_text='Paused from here, and so ours to start again.')),
                ('unfunded_places', models.PositiveIntegerField(default=0, help_text='Needed, and beyond the budget.')),
                ('problem', models.TextField(blank=True, help_text='What went wrong in the last round.')),
                ('setback', models.TextField(blank=True, help_text='Why the draft has to be confirmed again.')),
                ('synced_at', models.DateTimeField(null=True)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now, help_text='Empty once nothing more can change.', null=True)),
                ('claimed_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('link', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='study', to='studies.studylink')),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reference', models.CharField(max_length=100)),
                ('participant', models.CharField(max_length=100)),
                ('status', models.CharField(max_length=30)),
                ('seconds', models.PositiveIntegerField(help_text='From start to completion.', null=True)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='prolific.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'reference'), name='submission_once')],
            },
        ),
    ]
